"""What the server refuses. Every request goes to the test's own app, or to its own listener."""

import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import quote, urlsplit

import httpx
import pytest

from texture_app.errors import UserError
from texture_app.ui import files
from texture_app.ui.server import serving


@pytest.fixture
def client(url):
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def listener():
    """An address, and the paths that were asked of it."""
    asked = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/leaf.png", asked
        server.shutdown()


def act(client, panel_with, name, **args):
    """Call an action as the page does, on the first panel whose script has that text."""
    components = client.get("/config").json()["components"]
    panel = next(c for c in components if panel_with in c["props"].get("js_on_load", ""))
    call = {"component_id": panel["id"], "fn_name": "act", "session_hash": "test"}
    call["data"] = {"name": name, "args": args}
    return client.post("/gradio_api/component_server", json=call).json()


def test_only_the_apps_own_page_is_answered(client, url):
    assert urlsplit(url).hostname == "127.0.0.1"
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert client.get("/config", headers=tunnel).status_code == 200
    for foreign in (
        {"Host": "leaves.example"},
        {"Host": "localhost.leaves.example"},
        {"Origin": "http://leaves.example"},
        {"Origin": "null"},
        {"Origin": "http://localhost:9000"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert client.get("/config", headers=foreign).status_code == 403, foreign
        upload = client.post("/gradio_api/upload", headers=foreign, files={"files": ("a", b"a")})
        assert upload.status_code == 403, foreign
    assert client.get("/config").json()["analytics_enabled"] is False


def test_only_thumbnails_and_exports_are_served(client, demo, tmp_path):
    image = demo.samples[0]
    assert client.get(files.thumbnail_url(image)).headers["content-type"] == "image/jpeg"
    export = files.export_path("../table.csv")
    export.write_text("exported")
    assert client.get(files.download_url(export)).text == "exported"

    private = tmp_path / "notes.txt"
    private.write_text("private")
    (uploaded,) = client.post("/gradio_api/upload", files={"files": ("a.txt", b"a")}).json()
    for path in (private, image.path, uploaded):
        climb = quote("../" * 12 + Path(path).as_posix().lstrip("/"), safe="")
        routes = [f"/{route}/{climb}" for route in ("static", "thumbnails/192", "exports/x")]
        for route in (f"/gradio_api/file={path}", f"/file={path}", *routes):
            assert client.get(route).status_code in (403, 404), route

    # An upload cannot name a file that was not uploaded.
    claimed = [{"path": str(private), "name": "notes.png"}]
    assert "did not arrive" in act(client, "tab: 'collection'", "upload", files=claimed)["error"]
    assert private.read_text() == "private"


def test_the_server_fetches_no_address(client, listener, settle, state):
    address, asked = listener
    for route in ("/gradio_api/file=", "/gradio_api/proxy="):
        assert client.get(route + address).status_code == 403
    remote = {
        "path": address,
        "url": address,
        "name": "a.png",
        "meta": {"_type": "gradio.FileData"},
    }
    assert "did not arrive" in act(client, "tab: 'collection'", "upload", files=[remote])["error"]
    act(client, "tab: 'collection'", "open", folder=address)
    settle()
    assert "There is nothing at" in state.jobs.all()[0].message
    assert not asked


def test_uploads_have_a_limit_and_go_when_the_app_stops(state, monkeypatch):
    monkeypatch.setattr(files, "MAX_UPLOAD_BYTES", 1000)
    with serving(state) as url, httpx.Client(base_url=url, trust_env=False) as client:
        large = client.post("/gradio_api/upload", files={"files": ("a.png", bytes(1001))})
        assert large.status_code == 413
        (path,) = client.post("/gradio_api/upload", files={"files": ("a.png", bytes(999))}).json()
        assert Path(path).stat().st_size == 999
    assert not Path(path).exists()


def test_an_uploads_name_cannot_lead_out_of_its_folder(state, tmp_path):
    with files.scratch_space():
        source = files.scratch_folder() / "a.png"
        source.write_bytes(b"a")
        with pytest.raises(UserError):
            files.gather([files.Upload(source, "../a.png")], tmp_path / "kept")
        placed = files.gather([files.Upload(source, "C:\\oak\\a.png")], tmp_path / "kept")
    assert placed == [tmp_path / "kept" / "oak" / "a.png"]


def test_what_a_kill_left_is_cleared_by_a_later_start(state, home):
    left = home / "cache" / "scratch" / "left"
    left.mkdir(parents=True)
    os.utime(left, (0, 0))
    with files.scratch_space():
        assert not left.exists()
