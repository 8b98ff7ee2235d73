import re
import subprocess
import zipfile

import pytest
from enums.jvm import mod_jar
from support.spark import Profile
from windows.wine import FOREIGN, package, run, use_microsofts_runtime

PART_OF_WINDOWS = re.compile(
    r"(api-ms-win-.*|advapi32|bcrypt|crypt32|iphlpapi|kernel32|ntdll|ole32|secur32|shell32|user32|wldap32|ws2_32)\.dll"
)


def unpack(file, folder):
    with zipfile.ZipFile(file) as archive:
        archive.extractall(folder)
    return folder


# Wine has its own vcruntime140.dll and others that Windows lacks, so running is no proof.
@pytest.mark.parametrize("pattern", ["*.whl", "*.zip", "mod"])
def test_a_package_needs_nothing_else_installed(tmp_path, pattern):
    folder = unpack(mod_jar() if pattern == "mod" else package(pattern), tmp_path / "package")
    binaries = [*folder.rglob("*.dll"), *folder.rglob("*.exe")]
    assert binaries
    for binary in binaries:
        # What is loaded into a server brings no other library with it.
        beside = (
            set() if re.match(r"tickwise.*\.dll", binary.name) else {f.name for f in binary.parent.iterdir()}
        )
        listing = subprocess.check_output(["objdump", "-p", binary], text=True).lower()
        needed = re.findall(r"dll name: (\S+)", listing)
        assert (
            needed
            and [name for name in needed if name not in beside and not PART_OF_WINDOWS.match(name)] == []
        )


def test_the_zip_works_where_it_is_unpacked(profiled, tmp_path, monkeypatch):
    monkeypatch.delenv("WINEPATH")
    (program,) = unpack(package("*.zip"), tmp_path / FOREIGN).glob("*/tickwise.exe")
    use_microsofts_runtime(program.parent, monkeypatch)
    run(
        program,
        "run",
        "--data-dir",
        profiled.data,
        "-o",
        "out",
        "--",
        profiled.program("hazards"),
        "end_with_last_thread",
        status=7,
    )
    assert Profile(tmp_path / "out").weight("spin") > 0
