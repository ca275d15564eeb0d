"""The manual's examples run, and its links lead somewhere."""

import csv
import inspect
import re
import shlex
import shutil
from collections import Counter
from pathlib import Path

import pytest
from openpyxl import load_workbook

import texture_app
from texture_app.cli import main
from texture_app.cli.arguments import build_parser

ROOT = Path(__file__).parents[1]


def examples(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_commands_run(three_species, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(three_species.root, "leaves")
    shutil.copytree(three_species.root / "pilosa/leaf 1", "new")
    for line in examples("command-line.md", "sh").splitlines():
        assert main(shlex.split(line)[1:]) == 0, line
    names = list(load_workbook("names.xlsx").active.values)
    assert [dict(zip(names[0], row, strict=True))["label"] for row in names[1:]] == ["pilosa"] * 3
    identified = Counter(row["verbatimIdentification"] for row in table("identifications.csv"))
    assert identified == {"parallela": 6, "pilosa": 6, "punctata": 6}


def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(examples("python.md", "python"), made := {})
    assert capsys.readouterr().out.splitlines().count("Stopped.") == 1
    assert [row["label"] for row in table("names.csv")] == [made["leaves"].samples[0].label]


def test_the_reference_lists_each_public_name_with_arguments_that_it_has():
    reference = (ROOT / "docs/python.md").read_text("utf-8").partition("## Reference")[2]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", reference, re.MULTILINE))
    calls = dict(re.findall(r"`(\w+)(?:\((.*?)\))?`", first_cells))
    assert sorted(calls) == sorted(texture_app.__all__)
    for name, written in calls.items():
        taken = inspect.signature(getattr(texture_app, name)).parameters if written else ()
        assert set(re.findall(r"(?:^|, )\*?(\w+)", written)) <= set(taken), name


@pytest.mark.parametrize("name", texture_app.__all__)
def test_a_public_function_explains_each_argument(name):
    function = getattr(texture_app, name)
    taken = inspect.signature(function).parameters if inspect.isfunction(function) else ()
    explained = re.findall(r"^ +(\w+):|`(\w+)`", function.__doc__, re.MULTILINE)
    assert set(taken) <= set(map("".join, explained))


def test_the_manual_has_each_command_and_option_and_no_other():
    page = (ROOT / "docs/command-line.md").read_text("utf-8")
    parser = build_parser()
    commands = next(action.choices for action in parser._actions if action.dest == "command")
    listed = page.partition("| Command | Does |")[2].partition("\n\n")[0]
    assert sorted(re.findall(r"^\| `(\w+)", listed, re.MULTILINE)) == sorted(commands)
    actions = [action for one in (parser, *commands.values()) for action in one._actions]
    written = set(re.findall(r"(?<![\w#-])--?[a-z][a-z-]*", page))
    assert [
        a.option_strings
        for a in actions
        if a.option_strings and not written & set(a.option_strings)
    ] == []
    assert written - {"-m"} <= {option for action in actions for option in action.option_strings}


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
