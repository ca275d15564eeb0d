"""The workspace's records and uploads. The browser tests cover runs with real models."""

import json

import pytest

from texture_app.errors import UserError
from texture_app.storage import workspace_folder
from texture_app.workspace import runs, session, uploads


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTURE_APP_HOME", str(tmp_path / "home"))


def test_unreadable_runs_are_named_and_left_as_they_are():
    records = {"cut": '{"format": 1, "con', "newer": json.dumps({"format": 99, "content": {}})}
    for name, text in records.items():
        (workspace_folder() / "runs" / name).mkdir(parents=True)
        (workspace_folder() / "runs" / name / "run.json").write_text(text)
    found, faults = runs.list_runs()
    cut, newer = sorted(faults)
    assert not found
    assert "damaged" in cut and "newer Texture App" in newer
    assert (workspace_folder() / "runs" / "cut" / "run.json").read_text() == records["cut"]


def test_a_run_id_is_no_path():
    session.update_session(run=None)
    with pytest.raises(UserError):
        runs.delete_run("..")
    assert (workspace_folder() / "session.json").exists()


def test_recent_folders_come_latest_first_and_once_and_without_the_demo(tmp_path):
    for name in ("a", "b", "a", "demo"):
        session.note_opened(tmp_path / name, demo=name == "demo")
    assert session.load_session().recent == (str(tmp_path / "a"), str(tmp_path / "b"))


def test_only_an_uploaded_copy_is_ever_deleted(tmp_path):
    (tmp_path / "mine" / "scans").mkdir(parents=True)
    with pytest.raises(UserError, match="no uploaded copy"):
        uploads.delete_upload(tmp_path / "mine" / "scans")
    assert (tmp_path / "mine" / "scans").exists()


def test_a_failed_upload_leaves_nothing():
    def half(folder):
        (folder / "oak").mkdir(parents=True)
        raise UserError("b.png did not arrive.")

    with pytest.raises(UserError, match="did not arrive"):
        uploads.keep_upload(half)
    assert not list((workspace_folder() / "uploads").iterdir())
