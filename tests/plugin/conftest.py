import subprocess

import pytest
from support.endstone import host, standin_kind, start_host  # noqa: F401


@pytest.fixture(scope="session")
def wheel(checkout, tmp_path_factory):
    """What scripts/package makes. Test files run in parallel, and share its build folder."""
    folder = tmp_path_factory.mktemp("dist")
    script = 'source scripts/lib/setup.sh; source scripts/lib/package_wheel.sh; package_wheel "$0"'
    subprocess.run(
        ["flock", "build/wheel.lock", "bash", "-eu", "-c", script, folder], cwd=checkout, check=True
    )
    (file,) = folder.glob("*.whl")
    return file
