"""Starting the app, on this computer's loopback address only."""

import os
import signal
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

import gradio as gr
from starlette.middleware import Middleware

from texture_app.errors import UserError
from texture_app.ui import files, shell
from texture_app.ui.guard import Guard
from texture_app.ui.panel import STATIC
from texture_app.ui.state import State

_PAGE_FIRST_SECONDS = 2.5
_SHARED_SCRIPTS = ("uploads.js", "regions.js", "panels.js")


def launch(folder: str | None = None, port: int | None = None, open_browser: bool = True) -> None:
    """Serve the app until it is interrupted."""
    state = State()
    with serving(state, port) as url:
        state.resume(folder)
        print(f"Texture App is at {url} (Ctrl+C stops it)", flush=True)
        if open_browser:
            webbrowser.open(url)
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            time.sleep(_PAGE_FIRST_SECONDS)
            threading.Thread(target=_warm_up, args=(state,), daemon=True).start()
            while True:
                time.sleep(1)


@contextmanager
def serving(state: State, port: int | None = None) -> Iterator[str]:
    """The address of the running app."""
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    with files.scratch_space():
        blocks = shell.build(state)
        try:
            _, url, _ = blocks.launch(
                server_name="127.0.0.1",
                server_port=port,
                share=False,
                prevent_thread_lock=True,
                quiet=True,
                footer_links=[],
                run_history=False,
                enable_monitoring=False,
                ssr_mode=False,
                mcp_server=False,
                max_file_size=files.MAX_UPLOAD_BYTES,
                app_kwargs={"middleware": [Middleware(Guard)], "routes": list(files.ROUTES)},
                theme=gr.themes.Base(
                    primary_hue="emerald",
                    neutral_hue="stone",
                    font=["system-ui", "sans-serif"],
                    font_mono=["ui-monospace", "monospace"],
                ),
                favicon_path=STATIC / "leaf.svg",
                head=_head(),
            )
        except (OSError, OverflowError) as error:
            raise UserError(
                f"Cannot listen on {f'port {port}' if port else 'any usual port'}. Stop the "
                "program that uses it, or choose another with --port."
            ) from error
        try:
            yield url
        finally:
            state.jobs.stop_all()
            blocks.close(verbose=False)


def _head() -> str:
    """Styles go here because Gradio rewrites the selectors of those that it is given as `css`."""
    sheets = sorted(STATIC.glob("*.css"), key=lambda path: (path.name != "base.css", path.name))
    style = "".join(path.read_text("utf-8") for path in sheets)
    script = "".join((STATIC / name).read_text("utf-8") for name in _SHARED_SCRIPTS)
    return f"<style>{style}</style><script>{script}</script>"


def _warm_up(state: State) -> None:
    import_module("texture_app.api")
    with suppress(UserError):  # the tab that needs the model says what is wrong
        if model := state.model:
            model.prepare()
