"""Keeps other sites' pages, open in a user's browser, from using the server.

Such a page can send a POST to any address, and the browser then says whose it is in `Origin`. It can also point its own
name at this machine (DNS rebinding), and its requests then have that name as `Host`.
"""

import ipaddress
import re
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from nnertk.errors import InputError

_LOCAL_NAMES = ("localhost", "host.docker.internal", "host.containers.internal")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for")
_PROBES = ("/health", "/label-studio/health", "/label-studio/versions")


class Guard:
    """`host` is what the server was told to listen on, and `allowed` has the names that the user vouches for."""

    def __init__(self, app: ASGIApp, host: str, is_local: bool, has_token: bool, allowed: Iterable[str]) -> None:
        self._app = app
        self._is_local = is_local
        self._has_token = has_token
        self._allowed = set(allowed)
        local_names = {_name_in(address) for address in (*_LOCAL_NAMES, host, socket.gethostname())}
        self._names = (local_names | self._allowed) - {""}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        app = JSONResponse({"detail": refusal}, 403) if refusal else self._app
        await app(scope, receive, send)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        name = _name_in(headers.get("host", "localhost"))
        # A page has no token, so with one it gains nothing by any name.
        if not (self._has_token or self._is_known(name) or self._is_remote_program(scope, headers)):
            return f"This server does not answer to the name '{name}'. If it should, serve with --allow-host NAME."
        if "origin" in headers and not self._is_trusted_page(headers):
            return "The request comes from another site's page. If that is yours, serve with --allow-host NAME."
        return None

    def _is_known(self, name: str) -> bool:
        """No other site can have one of these names, or an address in place of a name."""
        if name in self._names or name.endswith(".localhost"):
            return True
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return False
        return True

    def _is_remote_program(self, scope: Scope, headers: Headers) -> bool:
        """Through a network or a proxy the server has names that it cannot know, as a container's service does.

        A POST with no `Origin` is no browser's. A GET may be, so only those that tell nothing of the data pass.
        """
        if self._is_local and not any(header in headers for header in _PROXY_HEADERS):
            return False
        return "origin" not in headers and (scope["method"] == "POST" or scope["path"] in _PROBES)

    def _is_trusted_page(self, headers: Headers) -> bool:
        """Behind a proxy that rewrites `Host`, only the browser can tell that the page is the server's."""
        address = headers["origin"].partition("://")[2]
        if headers.get("sec-fetch-site") == "same-origin" or _name_in(address) in self._allowed:
            return True
        return bool(address) and address.lower() == headers.get("host", "").lower()


def allowed_name(given: str) -> str:
    """The name in a value of `--allow-host`, which may have a scheme and a port."""
    name = _name_in(given.rpartition("://")[2])
    if not re.fullmatch(r"[a-z0-9_.:-]+", name):
        raise InputError(f"--allow-host {given}", "this is not one host's name", "Write it as in ner.example.org.")
    return name


def _name_in(address: str) -> str:
    """The host's name in an address, in lower case and without the port. Empty if there is none."""
    try:
        return (urlsplit(f"//{address}").hostname or "").removesuffix(".")
    except ValueError:
        return ""
