import json
import os
import shutil
from pathlib import Path

import pytest
from enums.conftest import cases  # noqa: F401
from enums.jvm import EXPECTED, mod_jar, scan, table
from windows.wine import BUILD, CONDA, FOREIGN, TICKWISE, run, windows_path

JAVA = [
    CONDA / "windows-jdk/Library/lib/jvm/bin/java.exe",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-XX:+SuppressFatalErrorMessage",
]
AGENT = f"-agentpath:{windows_path(BUILD / 'bin/tickwise_enums.dll')}"


@pytest.fixture
def jar(cases):  # noqa: F811
    return cases


@pytest.mark.parametrize("way", ["agent", "rewrite"])
def test_cases_print_what_they_print_unoptimized(jar, tmp_path, way):
    if way == "rewrite":
        source = Path(shutil.copy(jar, tmp_path / f"{FOREIGN}.jar"))
        run(TICKWISE, "enums", "rewrite", source, "-o", source, "--warm-up", "1")
        jar = source.rename(tmp_path / "rewritten.jar")
    options = [f"{AGENT}=warmUp=1"] if way == "agent" else []
    result = run(*JAVA, "-Xverify:all", *options, "-cp", jar, "RunCases", *EXPECTED)
    assert "[tickwise]" not in result.stderr
    assert table(result) == EXPECTED


def test_a_scan_gives_the_same_verdicts_as_on_linux(jar, tickwise):
    def verdicts(report):
        return [(call["class"], call["method"], call["reason"]) for call in report["calls"]]

    found = verdicts(json.loads(run(TICKWISE, "enums", "scan", "--json", jar).stdout))
    assert found == verdicts(scan(tickwise, jar)) != []


def test_the_mod_jar_loads_its_dll_and_removes_earlier_copies(jar, tmp_path):
    temporary = tmp_path / "temporary files"
    temporary.mkdir()
    options = [
        f"-Djava.io.tmpdir={windows_path(temporary)}",
        f"-javaagent:{windows_path(mod_jar())}=dumpClasses,printSummary=false",
    ]
    # The default source of random names needs a network call that Wine lacks.
    (tmp_path / "security").write_text("security.provider.1=SunMSCAPI\nsecurity.provider.2=SUN\n")
    options.append("-Djava.security.properties=security")
    for _ in range(2):
        result = run(*JAVA, *options, "-cp", jar, "Allocation")
        assert result.stdout == "6 shared\n" and "[tickwise]" not in result.stderr
        (copy,) = temporary.iterdir()
        os.utime(copy, (0, 0))
    assert "enabled = true" in (tmp_path / "config/jasione.toml").read_text()
    assert (tmp_path / ".jasione.out/Allocation.class").read_bytes().startswith(b"\xca\xfe\xba\xbe")
