"""The size of `evaluate`'s report, and how long Chromium takes to open and to filter it.

    python benchmarks/viewer.py GOLD.jsonl PREDICTED.jsonl

It needs `chromium` and `chromedriver` on the PATH. A time runs until the browser has painted the result, and is the
median of the runs. Use an idle machine.
"""

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from unittest.mock import patch

from selenium.webdriver import Chrome, ChromeOptions, ChromeService

import nnertk
from nnertk.cli.console import Style, print_table
from nnertk.display.tables import Row, Table

_STEPS = {
    "show every sentence": """document.querySelector('button[data-kind="everything"]').click()""",
    "choose a type": "document.querySelector('#types th a').click()",
    "choose a kind of error": "document.querySelector('#errors tfoot td:last-child a')?.click()",
    "choose a cell of the confusion table": "document.querySelector('.confused a')?.click()",
    "move the slider": """
        const slider = document.querySelector('#scores input') ?? document.createElement('input');
        slider.value = 0.7;
        slider.dispatchEvent(new Event('input'))""",
}
_TIMER = """
const done = arguments[0];
const began = %s;
%s;
// What comes near the screen in one frame is drawn in the next.
requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(() => done(performance.now() - began))));
"""


@contextmanager
def chromium() -> Iterator[Chrome]:
    """A headless browser that can reach no host but 127.0.0.1, and that keeps its console's messages."""
    options = ChromeOptions()
    options.add_argument("--headless")
    options.add_argument("--window-size=1280,900")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.add_argument("--no-proxy-server")
    for part in ("gpu", "quic", "background-networking", "component-update", "sync", "dev-shm-usage"):
        options.add_argument(f"--disable-{part}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with patch.dict(os.environ, no_proxy="localhost,127.0.0.1"):  # Or Selenium would call its driver through a proxy.
        browser = Chrome(options, ChromeService(shutil.which("chromedriver")))
    with browser:
        yield browser


def time_steps(browser: Chrome, report: Path) -> dict[str, float]:
    """Seconds for opening the report, and then for each step."""
    browser.get("about:blank")
    browser.get(report.as_uri())
    milliseconds = {"open": browser.execute_async_script(_TIMER % ("0", ""))}
    for name, step in _STEPS.items():
        milliseconds[name] = browser.execute_async_script(_TIMER % ("performance.now()", step))
    return {name: value / 1000 for name, value in milliseconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gold", type=Path)
    parser.add_argument("predicted", type=Path)
    parser.add_argument("--runs", type=int, default=5, choices=range(1, 100), metavar="N")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.html")
        began = time.perf_counter()
        nnertk.evaluate(arguments.gold, arguments.predicted, output=report)
        rows: list[Row] = [
            ["MB", report.stat().st_size / 1e6],
            ["seconds to evaluate and write", time.perf_counter() - began],
        ]
        with chromium() as browser:
            runs = [time_steps(browser, report) for _ in range(arguments.runs)]
    for name in runs[0]:
        rows.append([f"seconds to {name}", median(run[name] for run in runs)])
    print_table(Table(["", "the report"], {"": rows}), Style.MARKDOWN)


if __name__ == "__main__":
    main()
