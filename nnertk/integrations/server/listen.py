"""Running the app until it is told to stop."""

import asyncio
import ipaddress
import socket
from collections.abc import Callable, Iterable

import uvicorn

from nnertk.errors import InputError
from nnertk.integrations.server.app import build_app
from nnertk.integrations.server.connections import Connection
from nnertk.integrations.server.guard import Guard
from nnertk.integrations.server.service import Service

SHUTDOWN_SECONDS = 8.0
"""Docker kills a container ten seconds after its SIGTERM."""


def bind(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError, OverflowError) as error:
        cause = f"cannot listen here ({getattr(error, 'strerror', None) or error})"
        raise InputError(f"{host}:{port}", cause, "Choose another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or an answer's body waits for its head's receipt.
    return listener


class Server(uvicorn.Server):
    """SIGTERM or Ctrl-C closes the port, and the requests in flight then have `SHUTDOWN_SECONDS` to finish."""

    def __init__(self, service: Service, host: str, is_local: bool, allowed_hosts: Iterable[str]) -> None:
        app = Guard(build_app(service), host, is_local, bool(service.token), allowed_hosts)
        # An access log would hold whatever a client put in an address.
        config = uvicorn.Config(app, http=Connection, ws="none", lifespan="off", access_log=False, log_level="warning")
        super().__init__(config)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().call_later(SHUTDOWN_SECONDS, self._drop_connections)
        await super().shutdown(sockets)

    def _drop_connections(self) -> None:
        for connection in list(self.server_state.connections):
            if isinstance(connection, Connection):
                connection.drop(503, "The server is stopping. Send the request again.")


def listen(
    service: Service, listener: socket.socket, host: str, allowed_hosts: Iterable[str], report: Callable[[str], None]
) -> None:
    address, port = listener.getsockname()[:2]
    is_local = ipaddress.ip_address(address).is_loopback
    server = Server(service, host, is_local, allowed_hosts)
    if not service.token and not is_local:
        report("Anyone who can reach this port can use the model. To require a token, set NNERTK_TOKEN.")
    url_host = f"[{address}]" if ":" in address else address
    report(f"Serving on http://{url_host}:{port}")
    server.run([listener])
