import pytest
from always_on.hosting import hosts


@pytest.fixture
def start(build):
    with hosts(build) as starter:
        yield starter


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "data"
