"""`evaluate --hold-out` and `test`, with the files that they write."""

import csv
import html
import json
import re
import shlex
import shutil

import pytest

from texture_app.cli import main
from texture_app.data.demo import draw_window

LIGHT = ["--set", "width=112", "--set", "copies=0"]


@pytest.fixture
def run(capsys):
    def command(*words, status=0):
        assert main(list(map(str, words))) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return command


def command_in(report):
    found = re.search(r'<code id="command">(.*?)</code>', report.read_text("utf-8"), re.S)
    return shlex.split(html.unescape(found[1]))[1:]


def test_a_held_out_column_gives_files_and_a_report_that_repeats(run, three_species, tmp_path):
    rows = [
        f"{s.name},{s.label},{'Kew' if at % 18 < 9 else 'Lund'},tree {at // 18}"
        for at, s in enumerate(three_species.samples)
    ]
    sheet, report = tmp_path / "my labels.csv", tmp_path / "report.html"
    sheet.write_text("\n".join(["file,label,site,tree", *rows, "lost.png,pilosa,Kew,"]))
    given = ["evaluate", three_species.root, "--labels", sheet, *LIGHT, "--json"]
    outputs = ["--report", report, "--figures", tmp_path / "out", "--figure-format", "svg"]
    found = json.loads(run(*given, "--hold-out", "SITE", *outputs))
    assert len(found["rounds"]) == 2 and found["accuracy"] > 0.9
    assert [(v["value"], v["images"]) for v in found["columns"]["site"]] == [
        ("Kew", 27),
        ("Lund", 27),
    ]
    assert any(note.startswith("Each species comes from one tree") for note in found["notes"])

    text = report.read_text("utf-8")
    assert "lost.png" in text and "Lund" in text and found["inputs_digest"] in text
    again = json.loads(run(*command_in(report), "--json"))
    assert again | {"seconds": 0} == found | {"seconds": 0}

    files = {path.name for path in (tmp_path / "out").iterdir()}
    assert {"confusion.svg", "likeness.svg", "likeness.csv", "likeness.nwk", "columns.csv"} <= files
    answers = list(
        csv.DictReader((tmp_path / "out/answers.csv").read_text("utf-8-sig").splitlines())
    )
    assert len(answers) == 54 and answers[0]["site"] == "Kew"

    assert "no species has one specimen under one tree" in run(
        *given, "--hold-out", "tree", status=1
    )
    assert "no column 'soil'" in run(*given, "--by", "soil", status=1)
    assert "join the images" in run(*given, "--figures", three_species.root / "f", status=1)


def test_a_model_is_tested_on_the_images_that_say_something(
    run, light_model, three_species, tmp_path
):
    model, folder, report = tmp_path / "m.model", tmp_path / "new", tmp_path / "report.html"
    light_model.save(model)
    for name, species, leaves in (
        ("Parallela", 4, (7, 8, 9)),
        ("pilosa", 4, (10,)),
        ("ivy", 0, (7,)),
    ):
        (folder / name).mkdir(parents=True)
        for leaf in leaves:
            draw_window(species, leaf, 0).save(folder / name / f"{leaf}.png")
    shutil.copy(three_species.samples[0].path, folder / "Parallela/seen.png")

    found = json.loads(run("test", model, folder, "--json", "--report", report))
    assert (found["accuracy"], found["confusion"]) == (0.75, [[3, 0, 0], [1, 0, 0], [0, 0, 0]])
    assert {row["file"] for row in found["left_out"]} == {"Parallela/seen.png", "ivy/7.png"}
    assert command_in(report) == ["test", str(model), str(folder)]
    assert "says nothing of new" in run("test", model, three_species.root)
    assert "knows none of the species" in run(
        "test", model, folder / "ivy", "--pattern", "{species}", status=1
    )
