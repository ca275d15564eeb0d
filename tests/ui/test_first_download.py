"""The first download of weights, from a stand-in for the hub."""

import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from texture_app.features.weights import find_weights, revision_of
from texture_app.recipes import DETAIL_NETWORK, RECIPES


@pytest.fixture
def hub(trained, other_hub):
    """Has this computer's weights, which the app no longer finds. It pauses halfway through."""
    stored = {name: find_weights(name) for name in (RECIPES["quick"].backbone, DETAIL_NETWORK)}
    hub = SimpleNamespace(refusing=True, go_on=threading.Event(), downloads=[])

    class Files(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.weights = weights = stored[self.path.split("/")[2]]
            self.send_response(403 if hub.refusing else 200)
            self.send_header("X-Repo-Commit", revision_of(weights) or "0" * 40)
            self.send_header("ETag", '"weights"')
            self.send_header("Content-Length", str(weights.stat().st_size))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            hub.downloads.append(self.weights)
            with self.weights.open("rb") as file:
                self.wfile.write(file.read(self.weights.stat().st_size // 2))
                hub.go_on.wait()
                shutil.copyfileobj(file, self.wfile)

    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        other_hub(f"http://127.0.0.1:{server.server_port}")
        yield hub
        hub.go_on.set()
        server.shutdown()


def test_the_first_download_says_why_it_failed_and_how_far_it_is(hub, page, tab):
    train, jobs = tab("Train"), page.locator(".jobs")
    train.get_by_role("button", name="Quick").click()
    expect(train.get_by_role("button", name="Quick")).to_have_attribute("aria-pressed", "true")
    train.get_by_role("button", name="Train", exact=True).click()
    expect(jobs).to_contain_text("could not be downloaded")
    expect(jobs).to_contain_text("elsewhere and save it as")

    hub.refusing = False
    train.get_by_role("button", name="Train", exact=True).click()
    expect(jobs).to_contain_text(re.compile(r"Downloading .*, once only \(4\d of 88 MB\)"))
    hub.go_on.set()
    expect(page.locator(".masthead")).to_contain_text("Model: Synthetic demo, quick")
    assert len(hub.downloads) == len(set(hub.downloads)) == 2
