"""What a release stored opens whole. Never remake these files; add a folder for a new format."""

import inspect
import json
import shutil
from pathlib import Path

import pytest

from texture_app import api, load_autoencoder, load_model
from texture_app.cli import main
from texture_app.encoding.stage import Stage
from texture_app.labels import editing, store
from texture_app.labels.stored_names import stored_names
from texture_app.leaves.framing import Windows, as_seen, cut_collection
from texture_app.workspace import autoencoders, runs, session
from texture_app.workspace.collections import open_collection
from texture_app.workspace.comparisons import load_comparison

SPECIES = ["pilosa"] * 3 + ["parallela"] * 3 + ["Synthética punctata"] * 3


@pytest.fixture
def stored(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).with_name("stored") / "1", tmp_path / "stored")
    monkeypatch.setenv("TEXTURE_APP_HOME", str(folder))
    return folder


def test_labels_and_their_history(stored):
    collection = open_collection(stored / "scans")
    assert [sample.label for sample in collection.samples] == SPECIES
    assert collection.samples[0].columns["scanner"] == "flatbed"
    edits = editing.history(collection)
    assert [(edit.who, edit.undone) for edit in edits] == [("demo", at == 2) for at in range(4)]
    editing.restore(collection, edits[2].number)
    assert open_collection(stored / "scans").samples[0].label == "mistake"


def test_models_answer_as_they_did(stored):
    models = {"run": runs.model_path(session.load_session().run), "nft.model": stored / "nft.model"}
    for name, expected in json.loads((stored / "answers.json").read_text("utf-8")).items():
        answers = list(api.classify(models[name], stored / "scans"))
        assert [answer.nearest for answer in answers] == SPECIES
        for answer, probabilities in zip(answers, expected, strict=True):
            assert answer.probabilities == pytest.approx(probabilities, abs=0.05)


@pytest.mark.parametrize("name", ["default.model", "encoder.model", "windows"])
def test_every_kind_of_stage_answers_as_it_did_also_once_saved_again(stored, name):
    (of_windows,) = stored.glob("leaves/workspace/runs/*/texture.model")
    path, images = (of_windows, "leaves/sheets") if name == "windows" else (stored / name, "scans")
    load_model(path).save(stored / "again.model")
    expected = json.loads((stored / "more-answers.json").read_text("utf-8"))[name]
    answers = api.classify(stored / "again.model", stored / images)
    for answer, then in zip(answers, expected, strict=True):
        place = Path(answer.file).name, answer.leaf, answer.unknown
        assert place == (then["file"], then["leaf"], then["unknown"])
        assert answer.probabilities == pytest.approx(then["probabilities"], abs=0.05)


def test_names_given_leaf_by_leaf(stored, monkeypatch):
    monkeypatch.setenv("TEXTURE_APP_HOME", str(stored / "leaves"))
    pages = open_collection(stored / "leaves/sheets")
    choice = session.load_cutting(pages)
    cut = cut_collection(pages, choice.windows, choice.regions)
    then = json.loads((stored / "more-answers.json").read_text("utf-8"))["leaves"]
    assert {(s.name, s.leaf, s.label) for s in cut.samples} == {
        (name, leaf, label) for name, leaf, _, label in then
    }


def test_runs_autoencoders_and_settings(stored):
    (run,), faults = runs.list_runs()
    assert (run.name, run.id, faults) == ("First try", session.load_session().run, [])
    assert run.curve and run.versions
    evaluation = runs.evaluation_of(run.id)
    assert (evaluation.accuracy.value, evaluation.confusion.sum()) == (run.accuracy, 9)
    assert evaluation.recipe == runs.model_of(run.id).card.recipe == run.recipe

    (saved,), faults = autoencoders.list_autoencoders()
    path = autoencoders.autoencoder_path(saved.id)
    resumed = api.pretrain(stored / "scans", path, steps=1, resume=path)
    assert (saved.name, saved.history, faults) == ("Veins", resumed.history[:-1], [])

    cutting = session.load_cutting(open_collection(stored / "scans"))
    assert (cutting.windows, *cutting.regions.values()) == (Windows(32, 2), (0, 0, 48, 48))
    assert [row["gaussians"] for row in load_comparison().rows] == [1, 2]


@pytest.fixture
def format_2(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).with_name("stored") / "2", tmp_path / "stored")
    monkeypatch.setenv("TEXTURE_APP_HOME", str(folder))
    return folder, json.loads((folder / "expected.json").read_text("utf-8"))


def test_format_2s_labels_run_and_model_of_cut_outs(format_2):
    folder, expected = format_2
    (names,) = stored_names()  # their folder's drive is not here, so they are only offered
    assert [edit.undone for edit in store.read_history(names.record.id).edits] == [
        False,
        False,
        True,
        False,
    ]
    assert names.record.terms == {"basisOfRecord": "LivingSpecimen"}
    assert main(["names", "attach", names.record.id, str(folder / "scans")]) == 0
    cut = as_seen(open_collection(folder / "scans"))
    assert [[s.name, s.leaf, s.label] for s in cut.samples if s.label] == expected["labels"]
    (run,), faults = runs.list_runs()
    assert (runs.evaluation_of(run.id).accuracy.value, faults) == (run.accuracy, [])
    files = dict.fromkeys(folder / "scans" / then["file"] for then in expected["answers"])
    answers = api.classify(runs.model_of(run.id), *files)
    for answer, then in zip(answers, expected["answers"], strict=True):
        assert answer.leaf == then["leaf"]
        assert answer.probabilities == pytest.approx(then["probabilities"], abs=0.05)


def test_format_2s_autoencoder_and_every_stage(format_2):
    folder, expected = format_2
    loaded = load_autoencoder(folder / "untrained.autoencoder")
    assert not loaded.network.skips and loaded.noise == 0.1
    for tag, stored_fields in expected["stages"]:  # a field that goes or must be given breaks this
        inspect.signature(Stage.kinds[tag]).bind(**dict.fromkeys(stored_fields))
