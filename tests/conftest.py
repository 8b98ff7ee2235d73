import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def build(checkout):
    """The build under test: the plain one, or the one that TICKWISE_BUILD names."""
    return Path(os.environ.get("TICKWISE_BUILD", checkout / "build")).resolve()


@pytest.fixture(scope="session")
def tickwise(build):
    return build / "bin" / "tickwise"
