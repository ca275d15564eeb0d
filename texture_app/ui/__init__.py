"""The Gradio app. Importing it loads neither torch nor matplotlib, so the page comes up fast."""

import os

# Gradio makes an HTTP client as it is imported. The app never uses it, but a SOCKS proxy fails it.
_exempt = os.environ.get("no_proxy")
os.environ["no_proxy"] = "*"
try:
    from texture_app.ui.server import launch
finally:
    del os.environ["no_proxy"]
    os.environ.update({} if _exempt is None else {"no_proxy": _exempt})

__all__ = ["launch"]
