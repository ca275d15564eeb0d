"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import texture_app
from texture_app.cli import main

ROOT = Path(__file__).parents[1]


def examples(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


def test_the_commands_run(three_species, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(three_species.root, "leaves")
    shutil.copytree(three_species.root / "pilosa/leaf 1", "new")
    for line in examples("command-line.md", "sh").splitlines():
        assert main(shlex.split(line)[1:]) == 0, line
    assert "pilosa" in Path("identifications.csv").read_text("utf-8")
    assert Path("names.xlsx").is_file()


def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(examples("python.md", "python"), {})
    assert "Stopped." in capsys.readouterr().out
    assert "Synthetica" in Path("names.csv").read_text("utf-8")


def test_every_public_name_exists_and_is_documented():
    page = (ROOT / "docs/python.md").read_text("utf-8")
    assert all(getattr(texture_app, name) for name in texture_app.__all__)
    assert [name for name in texture_app.__all__ if name not in page] == []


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
