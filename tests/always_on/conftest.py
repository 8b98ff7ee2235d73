import pytest
from always_on.hosting import Host, hosts


@pytest.fixture(scope="session")
def host_kind():
    return Host


@pytest.fixture
def start(build, host_kind):
    with hosts(build, host_kind) as starter:
        yield starter


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "data"
