import errno
import json
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from texture_app import api, archive
from texture_app.data.samples import Collection
from texture_app.encoding.stage import Stage
from texture_app.errors import UserError
from texture_app.features.autoencoder import untrained_autoencoder
from texture_app.model.texture_model import load_model
from texture_app.recipes import make_recipe

TINY = make_recipe("fv", {"backbone": "resnet18.a1_in1k", "width": 64, "gaussians": 2})


@pytest.fixture
def saved(light_model, tmp_path):
    light_model.save(tmp_path / "model")
    return tmp_path / "model"


def test_a_loaded_model_gives_the_same_answers(light_model, saved, three_species):
    before, after = (m.score(three_species.samples[::9]) for m in (light_model, load_model(saved)))
    np.testing.assert_array_equal(before.log_probabilities, after.log_probabilities)
    np.testing.assert_array_equal(before.novelty, after.novelty)


def test_a_model_outlives_a_renamed_class_with_a_new_field(light_model, saved, three_species):
    original = Stage.kinds["backbone"]
    try:

        @dataclass(frozen=True)
        class Renamed(original, tag="backbone"):
            added: int = 3

        loaded = load_model(saved)
    finally:
        Stage.kinds["backbone"] = original
    assert [type(source) for source in loaded.describer.sources] == [Renamed]
    before, after = (m.score(three_species.samples[:2]) for m in (light_model, loaded))
    np.testing.assert_array_equal(before.log_probabilities, after.log_probabilities)


@settings(max_examples=12, derandomize=True, deadline=None, database=None)
@given(
    names=st.lists(st.text(min_size=1), min_size=3, max_size=3, unique=True),
    reduction=st.sampled_from(["pca", "average", "max"]),
    transform=st.sampled_from(["none", "nft", "pca", "lda", "autoencoder", "block-autoencoder"]),
    classifier=st.sampled_from(["least-squares", "svm", "svm-pairs", "network"]),
)
def test_any_names_and_stages_survive_saving(three_species, home, names, **stages):
    renamed = dict(zip(three_species.classes, names, strict=True))
    samples = tuple(replace(s, label=renamed[s.label]) for s in three_species.samples[::3])
    model = api.train(Collection(three_species.root, samples), TINY.changed(**stages))
    model.save(home / "any.model")
    loaded = load_model(home / "any.model")
    assert loaded.card == model.card
    assert set(loaded.classes) == set(names)
    before, after = (m.score(samples[:2]).log_probabilities for m in (model, loaded))
    np.testing.assert_array_equal(before, after)


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:-9] + bytes([b[-9] ^ 1]) + b[-8:]],
    ids=["empty", "truncated", "one bit"],
)
def test_a_damaged_file_is_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(UserError, match="damaged"):
        load_model(saved)


def test_a_file_from_a_newer_version_is_refused(light_model, tmp_path, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(archive, "FORMAT_VERSION", archive.FORMAT_VERSION + 1)
        light_model.save(tmp_path / "model")
    with pytest.raises(UserError, match="newer Texture App"):
        load_model(tmp_path / "model")


def test_an_autoencoder_is_no_model(tmp_path):
    untrained_autoencoder(True, 0, 0).save(tmp_path / "file")
    with pytest.raises(UserError, match="but no model"):
        load_model(tmp_path / "file")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pickle_is_refused_and_not_run(tmp_path):
    torch.save(Trap(tmp_path / "ran"), tmp_path / "model")
    with pytest.raises(UserError, match="no Texture App model"):
        load_model(tmp_path / "model")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["hf-hub:someone/network", "local-dir:/somewhere", "../resnet18"])
def test_a_model_can_name_only_timms_own_backbones(saved, name):
    with safe_open(saved, "pt") as file:
        header = file.metadata()
    tensors = {key: tensor.clone() for key, tensor in load_file(saved).items()}
    content = json.loads(header["content"])
    content["fields"]["describer"]["fields"]["sources"][0]["fields"]["backbone"] = name
    header["content"] = json.dumps(content)
    header["sha256"] = archive._digest(header["content"], tensors)
    save_file(tensors, saved, header)
    with pytest.raises(UserError, match="no backbone named"):
        load_model(saved).prepare()


def test_a_full_disk_leaves_the_old_file_whole(light_model, saved, monkeypatch):
    def fill(path, content):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(UserError, match="No space left"):
        light_model.save(saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [before]


def test_a_kill_during_a_write_leaves_the_old_file_whole(tmp_path):
    (tmp_path / "file").write_text("old")
    script = (
        "import os, pathlib, sys; from texture_app.storage import atomic_write\n"
        "with atomic_write(pathlib.Path(sys.argv[1])) as new: new.write_text('ne'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "file"]).returncode == 9
    assert (tmp_path / "file").read_text() == "old"
