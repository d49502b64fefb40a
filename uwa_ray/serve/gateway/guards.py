"""Who may ask, and how much they may send. Both are settled before a body is read."""

import secrets
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from uwa_ray.serve.gateway.calls import FULL
from uwa_ray.serve.replies import Reply, refusal
from uwa_ray.serve.settings import Limits

_OPEN = ("/", "/docs", "/healthz")
_UPLOADS_HELD = 4
"""The bodies under way may total so many of the largest."""

_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
_SAFETY = [(b"content-security-policy", _POLICY.encode()), (b"x-content-type-options", b"nosniff")]
_ADVICE = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}


def response(reply: Reply) -> Response:
    return Response(reply.body, reply.status, _ADVICE.get(reply.status), reply.media_type)


def _host_in(authority: str) -> str | None:
    with suppress(ValueError):
        return urlsplit(f"//{authority}").hostname
    return None


class Guards:
    """`hosts` are the names of a server on loopback, which any web page could try to reach."""

    def __init__(
        self, app: ASGIApp, limits: Limits, token: str | None, hosts: set[str] | None
    ) -> None:
        self._app, self._limits, self._token, self._hosts = app, limits, token, hosts
        self._held = 0

    def _objection(self, path: str, headers: Headers) -> Reply | None:
        is_open = path in _OPEN or path.startswith("/page/")
        if self._hosts:
            if _host_in(host := headers.get("host", "")) not in self._hosts:
                return refusal("the Host header must name this machine's loopback", 403)
            foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_open
            if foreign or headers.get("origin") not in (None, f"http://{host}"):
                return refusal("the request's Origin is another site's page", 403)
        if self._token and not is_open:
            scheme, _, token = headers.get("authorization", "").partition(" ")
            matches = secrets.compare_digest(token.strip().encode(), self._token.encode())
            if scheme.lower() != "bearer" or not matches:
                return refusal("this server needs its token, as `Authorization: Bearer TOKEN`", 401)
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, limits, received = Headers(scope=scope), self._limits, 0
        most = limits.upload_mb if scope["path"] == "/detect" else limits.json_mb
        too_large = f"the request's body is over the limit of {most:g} MB"

        async def counted() -> Message:
            nonlocal received
            size = len((message := await receive()).get("body", b""))
            received, self._held = received + size, self._held + size
            if received > most * 1e6:
                raise HTTPException(413, too_large)
            if received > 1e6 and self._held > _UPLOADS_HELD * limits.upload_mb * 1e6:
                raise HTTPException(FULL.status, "the server holds too many uploads. Try again")
            return message

        async def stamped(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_SAFETY]
            await send(message)

        objection, stated = self._objection(scope["path"], headers), headers.get("content-length")
        if not objection and stated and stated.isdecimal() and float(stated) > most * 1e6:
            objection = refusal(too_large, 413)
        try:
            await (response(objection) if objection else self._app)(scope, counted, stamped)
        finally:
            self._held -= received
