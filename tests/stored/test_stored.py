"""Each folder here is a data folder that a release wrote. Never change one; add another for a new format."""

import gzip
import shutil
import subprocess
from pathlib import Path

import pytest
from always_on.hosting import checkpoints, hosts, profiles
from support.spark import Profile


@pytest.fixture(params=sorted(Path(__file__).parent.glob("v*")), ids=lambda path: path.name)
def folder(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "data")


def test_its_profile_is_read_whole(tickwise, folder):
    (path,) = profiles(folder)
    folded = subprocess.check_output([tickwise, "report", path, "--format", "folded"], text=True)
    ((stack, weight),) = [line.rsplit(" ", 1) for line in folded.splitlines()]
    assert stack.startswith("Server thread;") and stack.endswith("keep_blocks")
    assert int(weight) == pytest.approx(64 * 8 * 2**20, rel=1e-6)


def test_its_configuration_gets_no_complaint(profiled, folder):
    profiled("true", flags=["--data-dir", folder])
    assert "config.toml" not in profiled.result.stderr


def test_its_checkpoints_are_recovered_and_its_log_is_added_to(build, folder):
    parts = [Profile(gzip.decompress(path.read_bytes())) for path in checkpoints(folder)]
    with hosts(build) as start:
        host = start(folder)
        host.hear("Recovered the profile")
        assert "Recovered profile by tickwise" in host.command("activity", "#1")
        assert "Profiler by Steve" in host.hear("#2")
    (path,) = profiles(folder, "recovered-")
    for function in ["early_work", "late_work"]:
        assert (
            0 < Profile(path).weight(function) == pytest.approx(sum(part.weight(function) for part in parts))
        )
