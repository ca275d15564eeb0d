"""What the server refuses. Every request goes to the test's own app, or to its own listener."""

import os
import stat
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import quote, urlsplit

import httpx
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from playwright.sync_api import expect

from texture_app import api
from texture_app.errors import UserError
from texture_app.storage import cache_folder, workspace_folder
from texture_app.ui import files
from texture_app.ui.access import Access, token_path
from texture_app.ui.server import serving


def owners_client(address):
    url, _, token = address.partition("?token=")
    return httpx.Client(
        base_url=url, headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60
    )


@pytest.fixture
def client(address):
    with owners_client(address) as client:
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
    call["data"] = {"id": uuid.uuid4().hex, "name": name, "args": args}
    return client.post("/gradio_api/component_server", json=call).json()


def test_every_route_needs_the_token(client, url, demo):
    export = files.export_path("table.csv")
    export.write_text("exported")
    read = ["/", "/config", "/theme.css", "/favicon.ico", "/gradio_api/info"]
    read += [files.thumbnail_url(demo.samples[0]), files.download_url(export)]
    written = [f"/gradio_api/{route}" for route in ("upload", "component_server", "queue/join")]
    assert {client.get(route).status_code for route in read} == {200}
    with httpx.Client(base_url=url, trust_env=False) as other:
        for wrong in ({}, {"params": {"token": "é"}}, {"headers": {"Authorization": "Bearer 0"}}):
            answers = [other.get(route, **wrong) for route in read]
            answers += [other.post(route, **wrong) for route in written]
            assert {answer.status_code for answer in answers} == {401}
            assert not any(Access().token in answer.text for answer in answers)
        assert not other.cookies


def test_a_browser_without_the_token_is_told_where_it_is(page, url):
    assert page.url == url
    assert [cookie["httpOnly"] for cookie in page.context.cookies()] == [True]
    page.context.clear_cookies()
    page.reload()
    expect(page.locator("body")).to_contain_text("The terminal in which it runs shows an address")
    page.get_by_label("paste the token").fill(token_path().read_text())
    page.keyboard.press("Enter")
    expect(page.locator(".masthead")).to_be_visible()


def test_a_cookie_outlives_a_restart_but_the_address_that_opened_the_browser_works_once(state):
    access = Access()
    with httpx.Client(trust_env=False, follow_redirects=True) as browser:
        with serving(state, 0, access) as address:
            opened = address.replace(access.token, access.ticket())
            assert browser.get(opened).status_code == 200
            assert httpx.get(opened, trust_env=False).status_code == 401
        with serving(state, urlsplit(address).port) as again:
            assert again == address
            assert browser.get(address.partition("?")[0]).status_code == 200


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_the_token_uploads_and_scratch_files_are_the_owners_alone(state):
    def open_to_others(path):
        return stat.S_IMODE(path.stat().st_mode) & 0o077

    first = Access().token
    assert not open_to_others(token_path())
    token_path().chmod(0o644)
    assert Access().token != first
    assert not open_to_others(token_path())
    (uploads := workspace_folder() / "uploads").mkdir(0o755)
    with files.scratch_space():
        scratch = files.scratch_folder().parent
        assert not any(map(open_to_others, (uploads, scratch, cache_folder())))


def test_gradios_client_gets_the_chosen_models_answer(url, state, trained, listener, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with pytest.raises(ValueError, match="credentials"):
        Client(url, token="wrong", analytics_enabled=False)
    client = Client(url, token=token_path().read_text(), analytics_enabled=False)
    image = state.collection.samples[0].path
    (answer,) = client.predict(handle_file(image), api_name="/classify")
    (expected,) = api.classify(state.model, image)
    assert answer == expected.row() | {"file": image.name, "specimen": image.name}

    remote, asked = listener
    for other in (handle_file(remote), {"path": str(image)}, str(image)):
        with pytest.raises(AppError):
            client.predict(other, api_name="/classify")
    assert image.exists() and not asked
    state.use(None)
    with pytest.raises(AppError, match="no model yet"):
        client.predict(handle_file(image), api_name="/classify")
    client.close()


def test_the_app_starts_where_proxies_are_set(listener, tmp_path):
    proxy, asked = listener
    place = urlsplit(proxy).netloc
    environment = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    environment |= {"http_proxy": f"http://{place}", "ALL_PROXY": f"socks://{place}"}
    environment |= {"https_proxy": f"socks5://{place}", "TEXTURE_APP_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "texture_app", "ui", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as app:
        try:
            (address,) = (word for word in app.stdout.readline().split() if "://" in word)
            with owners_client(address) as client:
                assert "Texture App" in client.get("/").text
        finally:
            app.terminate()
    assert not asked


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
    with serving(state, 0) as address, owners_client(address) as client:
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
