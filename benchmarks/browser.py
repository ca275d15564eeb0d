"""The app as a process of its own, in headless Chromium."""

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Locator, Page, sync_playwright

from benchmarks.processes import environment

APP = ("-m", "texture_app", "ui", "--no-browser")
PATIENCE_SECONDS = 3600


@contextmanager
def new_page() -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("chromium-headless-shell"),
            args=["--disable-background-networking"],
        )
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        yield page
        browser.close()


@contextmanager
def served(page: Page, home: Path, *arguments: object) -> Iterator[None]:
    """Starts Python with these arguments and `--port`, and goes to its page."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    command = [sys.executable, *map(str, arguments), "--port", str(address[1])]
    with subprocess.Popen(command, env=environment(home), stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(address):
                        break
                time.sleep(0.02)
            token = home / "workspace" / "token"  # a bare Gradio app has none
            query = f"?token={token.read_text()}" if token.exists() else ""
            page.goto(f"http://127.0.0.1:{address[1]}/{query}")
            yield
        finally:
            page.goto("about:blank")
            server.terminate()


def tab(page: Page, title: str) -> Locator:
    page.get_by_role("tab", name=title, exact=True).click()
    return page.locator(f"#{title.lower()}-tab")


def until(shown: Locator, act: Callable[[], object] = lambda: None) -> float:
    """Seconds from the start of `act` until the element is there."""
    started = time.perf_counter()
    act()
    while not shown.count():  # Playwright's own waiting looks only twice a second
        if time.perf_counter() - started > PATIENCE_SECONDS:
            raise TimeoutError(shown)
        time.sleep(0.01 + 0.01 * (time.perf_counter() - started))
    return time.perf_counter() - started


def drop(page: Page, path: Path) -> float:
    """Seconds from choosing a file in Classify to its verdict."""
    return until(
        page.locator("#classify-tab .verdict [role=status]", has_text=path.name),
        lambda: page.locator("#classify-tab input[multiple]").set_input_files(path),
    )
