import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def shared_store(tmp_path_factory):
    """One store for the whole test run, so that views and runs are made once."""
    with pytest.MonkeyPatch.context() as patch:
        path = tmp_path_factory.mktemp("store")
        patch.setenv("WHERELAB_HOME", str(path))
        yield path


@pytest.fixture
def empty_store(tmp_path, monkeypatch):
    monkeypatch.setenv("WHERELAB_HOME", str(tmp_path / "store"))
    return tmp_path / "store"


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("WHERELAB_TEST_DATA"):
        pytest.skip("WHERELAB_TEST_DATA does not name the folder of real data")
    return Path(os.environ["WHERELAB_TEST_DATA"]).absolute()
