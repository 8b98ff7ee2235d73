import pytest
from symbols.programs import Elf, Namer, Pe


@pytest.fixture(scope="session")
def namer(build):
    return Namer(build)


@pytest.fixture(scope="session")
def game(tmp_path_factory):
    return Elf(tmp_path_factory.mktemp("game"), "g++", "-Wl,--build-id")


@pytest.fixture(scope="session")
def other_game(tmp_path_factory):
    """Another build, with every function somewhere else."""
    options = ["-DOTHER_BUILD", "-fpatchable-function-entry=23", "-falign-functions=1"]
    return Elf(tmp_path_factory.mktemp("other"), "g++", "-Wl,--build-id", *options)


@pytest.fixture(scope="session")
def anonymous_game(tmp_path_factory):
    """Without a build id, like the Bedrock server."""
    return Elf(tmp_path_factory.mktemp("anonymous"), "g++", "-Wl,--build-id=none")


@pytest.fixture(scope="session")
def windows_game(tmp_path_factory):
    return Pe(tmp_path_factory.mktemp("windows"))


@pytest.fixture(scope="session")
def other_windows_game(tmp_path_factory):
    return Pe(tmp_path_factory.mktemp("other_windows"), "-DOTHER_BUILD", "-O1")
