import pytest


@pytest.fixture(autouse=True, scope="session")
def home(tmp_path_factory):
    """Keep every test away from the user's own workspace and cache."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEXTURE_APP_HOME", str(folder))
        yield folder
