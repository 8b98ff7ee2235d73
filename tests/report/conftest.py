import itertools
import subprocess

import pytest


@pytest.fixture
def save(tmp_path):
    """Writes a profile, or any bytes, and returns the path."""
    numbers = itertools.count()

    def write(profile):
        path = tmp_path / f"{next(numbers)}.sparkprofile"
        path.write_bytes(profile if isinstance(profile, bytes) else profile.SerializeToString())
        return path

    return write


@pytest.fixture
def attempt(tickwise):
    def run(*arguments, **options):
        return subprocess.run([tickwise, *arguments], capture_output=True, encoding="utf-8", **options)

    return run


@pytest.fixture
def output(attempt):
    def run(*arguments):
        result = attempt(*arguments)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run


@pytest.fixture
def report(output, save):
    return lambda profile, *options: output("report", save(profile), *options)
