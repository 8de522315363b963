"""The HTTP connections to one model's servers, whether litellm or we have worded the request."""

import os
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import certifi
from yarl import URL

from ..notes import Note, Option
from .faults import Fault, Kind, excerpt
from .protocols import CONNECT_SECONDS
from .routes import Route, is_loopback

# Routers forget a connection that has been idle for as little as four minutes.
_KEEP_ALIVE_SECONDS = 30
# vLLM, SGLang and llama.cpp close a connection after five idle seconds, so we give it up before.
_IDLE = 4.0


class Connections:
    """Keeps connections alive between whole replies, but uses each for only one stream.

    llama.cpp closes a connection after a stream without saying so, and a request that is lost on a
    stale connection cannot be told from one that was billed.
    """

    def __init__(self, route: Route, silence: float) -> None:
        self._route, self._silence = route, silence
        self._sessions: dict[tuple[str, bool], aiohttp.ClientSession] = {}
        # Looked up once: aiohttp's own `trust_env` does it in a thread for every request.
        self._proxy = cache(_proxy)

    @asynccontextmanager
    async def request(
        self, method: str, url: URL, *, streamed: bool = False, **options: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Raises a `Fault` if the connection fails, also while the response is read."""
        kind = url.scheme, streamed
        if kind not in self._sessions:
            self._sessions[kind] = _session(*kind, self._silence)
        options["proxy"] = self._proxy(url.scheme, url.host or "")
        options["allow_redirects"] = False  # the key and the prompt go only where the user said
        try:
            async with self._sessions[kind].request(method, url, **options) as response:
                yield response
        except (aiohttp.ClientError, OSError) as error:
            raise _fault(self._route, error, self._silence) from None

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()


def _session(scheme: str, streamed: bool, silence: float) -> aiohttp.ClientSession:
    trust = _trust() if scheme == "https" else True
    reuse: dict[str, Any] = {"force_close": True} if streamed else {"keepalive_timeout": _IDLE}
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, ssl=trust, socket_factory=_socket, **reuse),
        timeout=aiohttp.ClientTimeout(total=None, connect=CONNECT_SECONDS, sock_read=silence),
        cookie_jar=aiohttp.DummyCookieJar(),
        read_bufsize=2**14,  # by default, a fast stream piles up a megabyte of small chunks
    )


def _socket(address: aiohttp.AddrInfoType) -> socket.socket:
    connection = socket.socket(*address[:3])
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):  # the second is macOS's first
        if hasattr(socket, name):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), _KEEP_ALIVE_SECONDS)
    return connection


def _trust() -> ssl.SSLContext:
    """The system's authorities, and certifi's for builds of Python that find none."""
    context = ssl.create_default_context()
    if not os.environ.get("SSL_CERT_FILE"):
        context.load_verify_locations(certifi.where())
    return context


def _proxy(scheme: str, host: str) -> str | None:
    proxies = getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    if not proxy or is_loopback(host) or proxy_bypass(host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _fault(route: Route, error: BaseException, timeout: float) -> Fault:
    """The fault that an exception from aiohttp stands for."""
    if isinstance(error, aiohttp.SocketTimeoutError):
        problem = Note(
            f"the server was silent for {timeout:g} s (raise ",
            Option("timeout"),
            ", or lower ",
            Option("concurrency"),
            " if the server queues requests)",
        )
        return Fault(Kind.TIMEOUT, problem, billed=True, costly=True)
    detail = excerpt(str(error) or type(error).__name__)
    if isinstance(error, aiohttp.ClientSSLError):
        return Fault(
            Kind.FATAL,
            f"no secure connection to {route.place} ({detail}). Use http:// for a server without "
            "TLS, or set SSL_CERT_FILE to your certificate authority's file.",
        )
    if isinstance(
        error,
        aiohttp.ClientConnectorError
        | aiohttp.ConnectionTimeoutError
        | aiohttp.ClientHttpProxyError,
    ):
        if isinstance(getattr(error, "os_error", None), ConnectionRefusedError):
            detail = "connection refused"
        return Fault(Kind.UNREACHABLE, f"cannot connect to {route.place} ({detail})")
    if isinstance(error, aiohttp.ClientPayloadError):
        return Fault(Kind.FLAKY, "the connection broke in the middle of the reply", billed=True)
    return Fault(Kind.FLAKY, f"the connection broke ({detail})", billed=True)
