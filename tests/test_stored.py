"""What a release stored opens whole. Never remake these files; add a folder for a new format."""

import json
import shutil
from pathlib import Path, PurePosixPath

import pytest

from texture_app import api
from texture_app.data.framing import Windows
from texture_app.workspace import autoencoders, labels, runs, session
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
    edits = labels.history(collection)
    assert [(edit.who, edit.undone) for edit in edits] == [("demo", at == 2) for at in range(4)]
    labels.restore(collection, edits[2].number)
    assert open_collection(stored / "scans").samples[0].label == "mistake"


def test_models_answer_as_they_did(stored):
    models = {"run": runs.model_path(session.load_session().run), "nft.model": stored / "nft.model"}
    for name, expected in json.loads((stored / "answers.json").read_text("utf-8")).items():
        answers = list(api.classify(models[name], stored / "scans"))
        assert [answer.label for answer in answers] == SPECIES
        for answer, probabilities in zip(answers, expected, strict=True):
            assert answer.probabilities == pytest.approx(probabilities, abs=0.05)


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

    cutting = session.load_cutting(PurePosixPath(run.folder))
    assert (cutting.windows, *cutting.regions.values()) == (Windows(32, 2), (0, 0, 48, 48))
    assert [row["gaussians"] for row in load_comparison().rows] == [1, 2]
