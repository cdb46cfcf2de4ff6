"""Running the app until it is told to stop."""

import ipaddress
import socket
from collections.abc import Callable

import uvicorn
from fastapi import FastAPI

from nnertk.errors import InputError


def bind(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError, OverflowError) as error:
        cause = f"cannot listen here ({getattr(error, 'strerror', None) or error})"
        raise InputError(f"{host}:{port}", cause, "Choose another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or an answer's body waits for its head's receipt.
    return listener


def listen(app: FastAPI, listener: socket.socket, has_token: bool, report: Callable[[str], None]) -> None:
    """SIGTERM or Ctrl-C closes the port, and then the requests in flight are finished."""
    host, port = listener.getsockname()[:2]
    if not has_token and not ipaddress.ip_address(host).is_loopback:
        report("Anyone who can reach this port can use the model. To require a token, set NNERTK_TOKEN.")
    report(f"Serving on http://{f'[{host}]' if ':' in host else host}:{port}")
    # An access log would hold whatever a client put in an address.
    uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="warning", lifespan="off")).run([listener])
