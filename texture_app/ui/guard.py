"""Keeps other accounts, other web pages, and the parts of Gradio that the app does not use, out."""

import re
from collections.abc import Iterator

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from texture_app.ui.access import Access
from texture_app.ui.rendering import render

# Any port, as an SSH tunnel may use another.
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
# Gradio's other routes serve its temporary files, or fetch an address that the caller names.
_ROUTES = re.compile(
    r"/(|config/?|theme\.css|favicon\.ico|manifest\.json|(assets|static|svelte|thumbnails|exports)/.+"
    r"|gradio_api/(component_server/?|upload|app_id|info/?|heartbeat/[\w-]+|queue/(join|data)))"
)
_POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
    "frame-ancestors 'none'; form-action 'self'"
)
_COOKIE_SECONDS = 90 * 24 * 3600


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        own = None if scope["type"] == "lifespan" else self._own_answer(HTTPConnection(scope))
        await (own or self.app)(scope, receive, send_with_policy)

    def _own_answer(self, request: HTTPConnection) -> Response | None:
        """None for a request that may pass."""
        path = request.scope["path"]
        if not _allowed(request.headers, path):
            refusal = "Texture App answers only its own page, at localhost or 127.0.0.1."
            return PlainTextResponse(refusal, 403)
        if not any(map(self.access.admits, _tokens_in(request))):
            return HTMLResponse(render("locked.html"), 401, {"WWW-Authenticate": "Bearer"})
        if path != "/" or "token" not in request.query_params:
            return None
        welcome = RedirectResponse("/", 303)  # takes the token out of the address bar
        welcome.set_cookie(_cookie_name(request), self.access.token, _COOKIE_SECONDS, httponly=True)
        return welcome


def _cookie_name(request: HTTPConnection) -> str:
    """A browser shares cookies between ports, where apps of other workspaces may be."""
    return "texture-app-" + re.sub(r"\W", "-", request.headers["host"])


def _tokens_in(request: HTTPConnection) -> Iterator[str]:
    yield request.query_params.get("token", "")
    yield request.cookies.get(_cookie_name(request), "")
    for header in ("authorization", "x-hf-authorization"):  # gradio_client's `token` is the latter
        yield request.headers.get(header, "").rpartition(" ")[2]


def _allowed(headers: Headers, path: str) -> bool:
    host = headers.get("host", "")
    from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return bool(
        _LOOPBACK.fullmatch(host)
        and headers.get("origin", f"http://{host}") == f"http://{host}"
        and (path == "/" or not from_elsewhere)  # a link may lead here
        and "x-forwarded-host" not in headers
        and _ROUTES.fullmatch(path)
    )
