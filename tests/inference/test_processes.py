"""The pool of workers, when one of them or their parent dies at a bad moment."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection

import pytest

from nnertk.inference.processes import ProcessPool

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")


def nothing():
    pass


def die_halfway_through_the_result():
    def send_half(connection, data):
        os.write(connection.fileno(), data[: len(data) // 2])
        os.kill(os.getpid(), signal.SIGKILL)

    Connection._send = send_half
    return bytes(1000)


def test_a_worker_that_dies_while_it_sends_its_result_breaks_the_pool():
    pool = ProcessPool(2, nothing, None)
    with pytest.raises(BrokenProcessPool):
        pool.result(pool.submit(die_halfway_through_the_result))
    pool.kill()
    assert not multiprocessing.active_children()


def test_killing_waits_for_no_task_however_long_or_large():
    pool = ProcessPool(1, nothing, None)
    futures = [pool.submit(time.sleep, 3600), pool.submit(len, bytes(1_000_000))]
    while not futures[1].running():
        time.sleep(0.01)
    pool.kill()
    assert all(isinstance(future.exception(), BrokenProcessPool) for future in futures)
    assert not multiprocessing.active_children()


def test_workers_end_with_a_parent_that_is_killed():
    script = """
import os, signal
from nnertk.inference.processes import ProcessPool
pool = ProcessPool(2, int, None)
print(pool.result(pool.submit(len, "abc")), flush=True)
os.kill(os.getpid(), signal.SIGKILL)
"""
    # The workers hold the pipes too, so this returns only once they have all ended.
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=300)
    assert (result.stdout, result.stderr) == ("3\n", "")
