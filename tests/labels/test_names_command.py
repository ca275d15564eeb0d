import json
import shutil

from texture_app.cli import main
from texture_app.labels.database import store_path
from texture_app.labels.editing import label_specimens
from texture_app.workspace.collections import open_collection


def test_commands_tell_of_names_elsewhere_and_take_them_only_when_asked(
    desk, scans, tmp_path, capsys
):
    def run(*arguments):
        assert not main(list(map(str, arguments)))
        return capsys.readouterr().out

    label_specimens(open_collection(scans), {"1.png": "oak", "2.png": "elm"})
    copy = shutil.copytree(scans, tmp_path / "copy")
    (listed,) = json.loads(run("names", "--json"))
    assert (listed["folder"], listed["named"], listed["in_place"]) == (str(scans), 2, True)
    checked = json.loads(run("check", copy, "--json"))
    assert not checked["classes"] and f"names attach {listed['id']}" in str(checked["notes"])
    run("names", "leave", listed["id"], copy)
    assert "names attach" not in run("check", copy)

    shutil.rmtree(scans)
    assert "no longer there" in run("names")
    run("names", "export", listed["id"], "-o", tmp_path / "saved.xlsx")
    assert open_collection(copy, tmp_path / "saved.xlsx").classes == {"elm": 1, "oak": 1}
    assert "oak" in run("names", "attach", listed["id"], copy, "--dry-run")
    assert not open_collection(copy).classes
    run("names", "attach", listed["id"], copy)
    assert main(["names", "attach", listed["id"], str(desk.fill(scans, ["x.png"], 50))]) == 1

    store_path().write_bytes(b"")
    assert "names restore" in run("check", copy)
    run("names", "restore")
    assert open_collection(copy).classes == {"elm": 1, "oak": 1}
