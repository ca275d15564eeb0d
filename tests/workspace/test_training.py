import shutil

import pytest

from texture_app import api
from texture_app.evaluation.validation import Validation
from texture_app.export.methods import methods_paragraph
from texture_app.export.repeating import repeat_command
from texture_app.features.autoencoder import load_autoencoder
from texture_app.features.sources import EncoderSource
from texture_app.labels.editing import rename_species
from texture_app.model.training import labels_digest
from texture_app.progress import SILENT
from texture_app.recipes import make_recipe
from texture_app.workspace import autoencoders, runs
from texture_app.workspace.collections import open_collection
from texture_app.workspace.training import Training


@pytest.fixture
def leaves(three_species, home, tmp_path, monkeypatch):
    """In a workspace of its own; the cache of features is shared."""
    monkeypatch.setattr(
        "texture_app.storage._home",
        lambda name, usual: (tmp_path if name == "workspace" else home) / name,
    )
    return open_collection(shutil.copytree(three_species.root, tmp_path / "leaves"))


def test_the_kept_model_learns_a_split_files_images_and_labels(leaves, light_recipe, tmp_path):
    rows = [
        f"{sample.name},{sample.label.upper()},{'test' if at % 18 < 3 else 'train'}"
        for at, sample in enumerate(leaves.samples[:36])
    ]
    (tmp_path / "splits.csv").write_text("\n".join(["file,label,split1", *rows]))
    run = Training(leaves, light_recipe, Validation(splits=tmp_path / "splits.csv")).run(SILENT)
    assert runs.model_of(run.id).classes == ("PARALLELA", "PILOSA")
    assert (run.images, run.labels_digest) == (36, labels_digest(leaves.samples))
    assert len(repr(runs.evaluation_of(run.id))) < 120


def test_a_renaming_during_training_reaches_the_run(leaves, light_recipe):
    training = Training(leaves, light_recipe, Validation(rounds=1))
    rename_species(leaves, "pilosa", "hirsuta")
    run = training.run(SILENT)
    assert "hirsuta" in runs.model_of(run.id).classes
    assert "hirsuta" in runs.evaluation_of(run.id).classes


def test_a_run_keeps_the_autoencoder_that_it_was_given(leaves):
    saved = autoencoders.SavedAutoencoder("Veins", "elsewhere")
    path = autoencoders.autoencoder_path(saved.id)
    given = api.pretrain(leaves, path, steps=2, noise=0.1, skips=False)
    saved = autoencoders.record_autoencoder(saved, given)
    recipe = make_recipe("autoencoder", {"autoencoder": "mean"})
    run = Training(leaves, recipe, Validation(rounds=1), saved).run(SILENT)
    autoencoders.delete_autoencoder(saved.id)

    assert EncoderSource.of(runs.autoencoder_of(run)).identity == EncoderSource.of(given).identity
    evaluation = runs.evaluation_of(run.id)
    methods = methods_paragraph(evaluation, "1")
    for words in ("2 steps, without skip", "deviation 0.1", "Veins, last trained on elsewhere"):
        assert words in methods
    assert f"--autoencoder {runs.model_path(run.id).parent}" in repeat_command(evaluation)
    assert load_autoencoder(evaluation.provenance.options["autoencoder"]).steps == 2
