import csv
import json
import shutil
import subprocess
import sys
from unittest.mock import ANY

import pytest
import torch

from texture_app import embed, load_model
from texture_app.cli import main
from texture_app.cli.printing import echoed_as_verdicts
from texture_app.progress import Pace

SMALL = ["--backbone", "resnet18.a1_in1k", "--set", "width=64", "--set", "gaussians=2"]


@pytest.fixture
def printed(capsys):
    def run(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def scans(three_species, tmp_path):
    folder = shutil.copytree(three_species.root, tmp_path / "scans")
    (folder / "pilosa/leaf 1/broken.png").write_bytes(b"")
    return folder


def test_check(printed, scans):
    found = printed("check", scans)
    assert (found["images"], found["specimens"]) == (54, 18)
    assert found["classes"] == {"parallela": 18, "pilosa": 18, "punctata": 18}
    assert found["skipped"] == [{"file": "pilosa/leaf 1/broken.png", "reason": ANY}]


def test_train_then_classify(printed, scans, tmp_path):
    model, table = tmp_path / "leaves.model", tmp_path / "names.csv"
    assert main(["train", str(scans), "-o", str(model), "--recipe", "fv", *SMALL]) == 0
    rows = printed("classify", model, scans / "pilosa/leaf 1", "-o", table)
    broken, *named = rows
    assert set(broken) == {"file", "error"}
    assert [(row["label"], row["unknown"]) for row in named] == [("pilosa", False)] * 3
    with table.open(encoding="utf-8-sig", newline="") as file:
        assert [row["file"] for row in csv.DictReader(file)] == [row["file"] for row in rows]


def test_a_split_file_gives_the_images_and_their_labels(printed, three_species, tmp_path):
    lines = ["file,label,split1,split2"] + [
        f"{s.name},{s.label.upper()},{'test' if 'leaf 1' in s.name else 'train'},train"
        for s in three_species.samples
        if s.label != "pilosa"
    ]
    (tmp_path / "splits.csv").write_text("\n".join(lines))
    trial = ["--splits", tmp_path / "splits.csv", "--rounds", 1, "--recipe", "fv", *SMALL]
    found = printed("evaluate", three_species.root, *trial, "--report", tmp_path / "report.html")
    assert found["accuracy"] == 1
    assert found["confusion"] == [[3, 0], [0, 3]]
    assert "PARALLELA" in (tmp_path / "report.html").read_text("utf-8")


def test_train_joins_folders_and_their_spellings(printed, three_species, tmp_path):
    places = {"a/Acer_rubrum": "pilosa", "a/Tilia": "punctata", "b/Acer rubrum L.": "pilosa"}
    for number, (place, species) in enumerate((places | {"b/Ilex": "parallela"}).items(), 1):
        for leaf in {1, number}:
            own = f"{species}/leaf {leaf + 3 * place.startswith('b') % 2}"
            shutil.copytree(three_species.root / own, tmp_path / place / f"leaf {leaf}")
    model, folders = tmp_path / "model", [str(tmp_path / name) for name in "ab"]
    assert main(["train", *folders, "-o", str(model), "--recipe", "fv", *SMALL]) == 0
    assert load_model(model).classes == ("Acer rubrum L.", "Ilex", "Tilia")
    rows = printed(
        "classify", model, tmp_path / "a/Tilia/leaf 1", "--only", "acer_rubrum,Ilex,Picea"
    )
    assert {frozenset((row["nearest"], row["second"])) for row in rows} == {
        frozenset(("Acer rubrum L.", "Ilex"))
    }


def test_embed_writes_a_row_an_image_with_the_sheets_columns(light_model, three_species, tmp_path):
    lines = ["site,file,label"] + [f"007,{s.name},{s.label}" for s in three_species.samples]
    (sheet := tmp_path / "labels.csv").write_text("\n".join(lines))
    light_model.save(model := tmp_path / "model")
    options = ["--labels", sheet, "--model", model, "-o", table := tmp_path / "vectors.csv"]
    assert main(list(map(str, ["embed", three_species.root, *options]))) == 0
    header, *rows = csv.reader(table.read_text("utf-8").splitlines())
    assert header[:6] == ["file", "label", "specimen", "site", "f0", "f1"]
    assert [row[:4] for row in rows] == [
        [s.name, s.label, s.specimen, "007"] for s in three_species.samples
    ]
    expected = embed(three_species, light_model)[5].tolist()
    assert list(map(float, rows[5][4:])) == pytest.approx(expected, abs=1e-6)


def test_check_points_out_slips_and_the_checklists_synonyms(
    printed, three_species, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("TEXTURE_APP_HOME", str(tmp_path))
    for name, sample in zip(("robur", "rubor", "pedunculata"), three_species.samples, strict=False):
        (folder := tmp_path / "scans" / f"Quercus {name}").mkdir(parents=True)
        shutil.copy(sample.path, folder)
    taxa = "taxonID,scientificName,acceptedNameUsageID\n1,Quercus robur,1\n2,Quercus pedunculata,1"
    (tmp_path / "taxa.csv").write_text(taxa)
    assert main(["checklist", str(tmp_path / "taxa.csv")]) == 0
    assert capsys.readouterr().out == "The checklist is taxa.csv, with 2 names.\n"
    assert set(printed("check", tmp_path / "scans")["notes"]) >= {
        "Quercus robur and Quercus rubor are nearly the same name. If one is a slip, correct it.",
        "Quercus pedunculata is a synonym of Quercus robur.",
        "Not in the checklist: Quercus rubor.",
    }


def test_compare(printed, three_species, tmp_path):
    outputs = ["-o", tmp_path / "table.xlsx", "--figure", tmp_path / "figure.pdf"]
    rows = printed(
        "compare", three_species.root, "--recipe", "fc,fv", *SMALL, "--rounds", 1, *outputs
    )
    assert [row["variant"] for row in rows] == ["fc", "fv"]
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "table.xlsx").read_bytes().startswith(b"PK")


def test_suspects_reads_the_sheet(printed, three_species, tmp_path):
    lines = ["file,label"] + [
        f"{s.name},{'pilosa' if 'punctata/leaf 2' in s.name else s.label}"
        for s in three_species.samples
    ]
    (tmp_path / "labels.csv").write_text("\n".join(lines))
    (row,) = printed("suspects", three_species.root, "--labels", tmp_path / "labels.csv")
    assert (row["label"], row["suggested"]) == ("pilosa", "punctata")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["check", "{}/missing"], "missing"),
        (["train", "{}/pilosa/leaf 2", "-o", "{}/model"], "label"),
        (["train", "{}", "-o", "{}"], "is a folder"),
        (["evaluate", "{}", "--recipe", "best"], "no recipe 'best'"),
        (["evaluate", "{}", "--set", "gaussians=many"], "Cannot set gaussians"),
        (["evaluate", "{}", "--set", "colour=red"], "no setting 'colour'"),
        (["evaluate", "{}", "--protocol", "luck"], "no protocol 'luck'"),
        (["train", "{}", "-o", "{}/" + "long" * 99], "long"),
        (["classify", "{}/missing.model", "{}"], "no model file"),
    ],
)
def test_a_mistake_ends_with_one_line_that_names_it(arguments, cause, scans, capsys):
    assert main([argument.format(scans) for argument in arguments]) == 1
    output = capsys.readouterr()
    assert not output.out
    assert output.err.splitlines()[-1].startswith("texture-app: ")
    assert cause in output.err.splitlines()[-1]


def test_check_loads_no_heavy_library(scans):
    script = "import sys; from texture_app.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, "check", scans], text=True)
    assert "PIL" in loaded.split()
    assert not {"torch", "gradio", "matplotlib", "sklearn"} & set(loaded.split())


@pytest.mark.parametrize(
    "command",
    [
        "export scans --labels labels.csv -o scans/../labels.csv",
        "compare scans --recipe fc,fv --splits labels.csv -o labels.csv",
        "compare scans --recipe fc,fv --figure scans/scan.png",
        "classify x.model labels.csv -o labels.csv",
        "train scans -o labels.csv",
        "train scans --recipe fvae --autoencoder own.autoencoder -o own.autoencoder",
        "pretrain scans -o scans/scan.png",
    ],
)
def test_an_output_never_replaces_an_input(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scans").mkdir()
    own = [tmp_path / name for name in ("labels.csv", "scans/scan.png", "own.autoencoder")]
    for path in own:
        path.write_text("file,label")
    assert main(command.split()) == 1
    assert "would replace one of your own files" in capsys.readouterr().err
    assert {path.read_text() for path in own} == {"file,label"}


def test_running_out_of_memory_ends_with_one_line(scans, monkeypatch, capsys):
    monkeypatch.setattr("timm.create_model", lambda *_, **__: torch.empty(2**58))
    assert main(["train", str(scans), "-o", str(scans / "model"), "--set", "width=42"]) == 1
    assert capsys.readouterr().err.splitlines()[-1].startswith("texture-app: Out of memory.")


def test_writing_a_table_tells_of_unreadable_files(light_model, scans, tmp_path, capsys):
    light_model.save(model := tmp_path / "model")
    main(["classify", str(model), str(scans / "pilosa/leaf 1"), "-o", str(tmp_path / "names.csv")])
    assert capsys.readouterr().err.endswith("3 named, 0 unknown, 1 unreadable.\n")


def test_nearly_sure_is_not_printed_as_certain(capsys):
    list(echoed_as_verdicts([{"file": "a", "label": "oak", "confidence": 0.998, "unknown": False}]))
    assert capsys.readouterr().out == "a\toak\t99%\n"


def test_a_slow_start_does_not_count_in_the_time_left(monkeypatch):
    pace, estimates = Pace(), []
    for now, fraction in [(0, 0), (20, 0.1), (21, 0.2), (22, 0.3)]:
        monkeypatch.setattr("time.monotonic", lambda now=now: now)
        pace.note(fraction)
        estimates.append(pace.seconds_left(fraction))
    assert estimates == [None, None, None, pytest.approx(7)]
