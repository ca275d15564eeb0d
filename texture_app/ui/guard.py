"""Keeps other web pages, and the parts of Gradio that the app does not use, out of reach."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, as an SSH tunnel may use another.
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
# Gradio's other routes serve its temporary files, or fetch an address that the caller names.
_ROUTES = re.compile(
    r"/(|config/?|theme\.css|favicon\.ico|manifest\.json|(assets|static|svelte|thumbnails|exports)/.+"
    r"|gradio_api/(component_server/?|upload|startup-events|app_id|info/?|heartbeat/\w+))"
)
_POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
    "frame-ancestors 'none'; form-action 'self'"
)


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        if scope["type"] == "lifespan" or _allowed(Headers(scope=scope), scope["path"]):
            await self.app(scope, receive, send_with_policy)
        else:
            refusal = "Texture App answers only its own page, at localhost or 127.0.0.1."
            await PlainTextResponse(refusal, 403)(scope, receive, send)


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
