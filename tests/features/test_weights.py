import hashlib
from types import SimpleNamespace

import huggingface_hub
import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import save

from texture_app.errors import UserError
from texture_app.features import sources, weights
from texture_app.features.sources import BackboneSource
from texture_app.features.weights import find_same_weights, find_weights, weights_digest
from texture_app.progress import SILENT
from texture_app.recipes import DINOV2_SMALL

NAME = "resnet18.a1_in1k"
OLD, NEW = "a" * 40, "b" * 40
FILES = {NEW: save({"w": torch.ones(3)}), OLD: save({"w": torch.zeros(3)})}
OLD_FILE_DIGEST = hashlib.sha256(FILES[OLD]).hexdigest()


class Hub:
    """A repository whose file was replaced, and an empty cache of it."""

    def __init__(self, folder):
        self.folder, self.main, self.online = folder / f"models--timm--{NAME}", OLD, True

    def download(self, repository, file, revision, **_):
        if not self.online:
            raise ConnectionError
        path = self.folder / "snapshots" / (revision or self.main) / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(FILES[revision or self.main])
        if not revision:
            (self.folder / "refs").mkdir(exist_ok=True)
            (self.folder / "refs/main").write_text(self.main)
        return path

    def replace_file(self):
        self.main = NEW
        self.download("", "model.safetensors", None)

    def forget_old(self):
        (self.folder / "snapshots" / OLD / "model.safetensors").unlink()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    def files(repository, file, revision):
        digest = hashlib.sha256(FILES[revision]).hexdigest()
        return [SimpleNamespace(lfs=SimpleNamespace(sha256=digest))]

    hub, commits = Hub(tmp_path), [SimpleNamespace(commit_id=commit) for commit in FILES]
    monkeypatch.setenv("TEXTURE_APP_HOME", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", hub.download)
    monkeypatch.setattr(huggingface_hub, "list_repo_commits", lambda _: commits)
    monkeypatch.setattr(huggingface_hub, "get_paths_info", files)
    monkeypatch.setattr(sources, "load_backbone", lambda name, path, *_: path.read_bytes())
    return hub


@pytest.fixture
def own(tmp_path):
    (tmp_path / "workspace/weights").mkdir(parents=True)
    return tmp_path / f"workspace/weights/{NAME}.safetensors"


def source():
    return BackboneSource.of(NAME, (64, 64), (), SILENT)


@pytest.mark.parametrize("still_cached", [True, False])
@pytest.mark.parametrize("format_1", [True, False])
def test_a_model_finds_its_own_weights_when_the_hubs_file_changes(hub, still_cached, format_1):
    saved = source()
    assert saved.revision == OLD
    if format_1:
        saved = BackboneSource("", NAME, OLD_FILE_DIGEST, (64, 64))
    hub.replace_file()
    if still_cached:
        hub.online = False
    else:
        hub.forget_old()
    assert saved.network == FILES[OLD]
    assert source().network == FILES[NEW]


def test_the_same_tensors_in_another_file_are_the_same_weights(hub, own):
    saved = source()
    hub.forget_old()
    hub.online = False
    own.write_bytes(save({"w": torch.zeros(3)}, {"saved": "again"}))
    assert saved.network == own.read_bytes() != FILES[OLD]
    assert source().identity == saved.identity


def test_a_known_file_of_format_1_stands_for_its_tensors():
    path = find_weights(DINOV2_SMALL)
    tensors, _ = weights.KNOWN_FILES[hashlib.sha256(path.read_bytes()).hexdigest()]
    assert tensors == weights_digest(path)


@pytest.mark.parametrize("online", [True, False])
def test_other_weights_under_the_same_name_are_refused(hub, own, online):
    own.write_bytes(FILES[NEW])
    hub.online = online
    with pytest.raises(UserError, match="differ from those that the model was trained with"):
        find_same_weights(NAME, "0" * 64, None)


def test_weights_that_cannot_be_had_are_named_with_the_way_out(hub, own):
    hub.online = False
    with pytest.raises(UserError, match=rf"{NAME} could not be downloaded.*save it as"):
        find_weights(NAME)
    with pytest.raises(UserError, match="no backbone named 'resnot18'"):
        find_weights("resnot18")
    own.write_bytes(FILES[OLD][:20])
    with pytest.raises(UserError, match=r"are damaged.*Delete the file"):
        source()
