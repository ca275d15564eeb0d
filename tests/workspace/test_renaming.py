"""A species renamed after training has its new name wherever the model speaks."""

import csv
import shutil

import pytest

from texture_app import api, load_model, open_collection
from texture_app.cli import main
from texture_app.export.evaluation_tables import answer_rows
from texture_app.labels import editing
from texture_app.model.prediction import join
from texture_app.progress import SILENT
from texture_app.workspace import runs
from texture_app.workspace.batches import Batch


@pytest.fixture(scope="module")
def evaluation(three_species, light_recipe):
    return api.evaluate(three_species, light_recipe, rounds=1)


@pytest.fixture
def run(three_species, light_model, evaluation, home, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "texture_app.storage._home",
        lambda name, usual: (tmp_path if name == "workspace" else home) / name,
    )
    folder = shutil.copytree(three_species.root, tmp_path / "scans")
    return runs.save_run("Run", light_model, evaluation, folder)


def batch_of(run, folder):
    batch = Batch(run, [folder], folder, uploaded=False)
    batch.classify(SILENT)
    return batch


def test_every_answer_follows_a_renaming_and_its_undoing(run, tmp_path):
    collection = open_collection(run.folder)
    batch = batch_of(run, collection.root / "pilosa/leaf 1")
    editing.rename_species(collection, "pilosa", "Quercus robur")

    assert {(a.label, a.specimen_label) for a in batch.answers} == {("Quercus robur",) * 2}
    rows = list(answer_rows(runs.evaluation_of(run.id)))
    assert {row["label"] for row in rows} == {"Quercus robur", "parallela", "punctata"}
    assert all(row["nearest"] == row["label"] for row in rows)
    runs.model_of(run.id).save(tmp_path / "sent.model")
    assert load_model(tmp_path / "sent.model").classes == ("Quercus robur", "parallela", "punctata")
    table = tmp_path / "table.csv"
    assert not main(
        ["export", run.folder, "--model", str(runs.model_path(run.id)), "-o", str(table)]
    )
    with table.open(encoding="utf-8-sig") as file:
        assert all(row["prediction"] == row["label"] for row in csv.DictReader(file))

    editing.undo(collection)
    assert {answer.label for answer in batch.answers} == {"pilosa"}


def test_merged_species_add_their_probabilities(run):
    collection = open_collection(run.folder)
    (before,) = api.classify(runs.model_of(run.id), collection.samples[0].path)
    editing.rename_species(collection, "pilosa", "punctata")
    (after,) = api.classify(runs.model_of(run.id), collection.samples[0].path)
    both = before.probabilities["pilosa"] + before.probabilities["punctata"]
    assert after.probabilities == pytest.approx({"parallela": 1 - both, "punctata": both}, rel=1e-3)
    assert runs.evaluation_of(run.id).confusion.shape == (2, 2)


def test_a_region_stays_in_its_specimen_and_changes_the_joint_verdict(run, three_species):
    batch = batch_of(run, three_species.root / "pilosa/leaf 1")
    before = batch.answers[0]
    batch.choose_region(before.sample, (0, 0, 20, 20))
    assert {answer.specimen for answer in batch.answers} == {before.specimen}
    (novelty,) = {answer.joint.novelty for answer in batch.answers}
    assert before.joint.novelty != novelty == join(batch.answers).novelty
