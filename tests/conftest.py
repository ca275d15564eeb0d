import shutil

import pytest
from huggingface_hub import constants

from texture_app import api
from texture_app.data.collection import read_collection
from texture_app.data.demo import demo_folder
from texture_app.data.images import probe
from texture_app.recipes import make_recipe


@pytest.fixture(autouse=True, scope="session")
def home(tmp_path_factory):
    """Keep every test away from the user's own workspace and cache."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEXTURE_APP_HOME", str(folder))
        yield folder


@pytest.fixture
def other_hub(tmp_path, monkeypatch):
    """Sends downloads to a stand-in's address, whatever this computer has set for the real hub."""

    def use(address):
        place = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", place)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", constants.DEFAULT_ETAG_TIMEOUT)

    return use


@pytest.fixture(scope="session")
def three_species(tmp_path_factory):
    """Three of the demo's species that are easy to tell apart: 6 leaves of 3 windows each."""
    folder = tmp_path_factory.mktemp("three species")
    for name in ("parallela", "pilosa", "punctata"):
        shutil.copytree(demo_folder() / f"Synthetica {name}", folder / name)
    return read_collection(folder)


@pytest.fixture(scope="session")
def light_recipe():
    """Every stage of `default`, on small images."""
    return make_recipe("default", {"width": 112, "copies": 12})


@pytest.fixture(scope="session")
def light_model(three_species, light_recipe):
    return api.train(three_species, light_recipe)


@pytest.fixture
def save_sample(tmp_path):
    def save(image, name="scan.png", **options):
        image.save(tmp_path / name, compress_level=1, **options)
        return probe(tmp_path / name, name)[0]

    return save
