import os
import random
import subprocess

import pytest

SOURCE = '#include <regex>\nint main() { return std::regex_match("a", std::regex("a*")); }\n'
CMAKE_SCRIPT = 'foreach(i RANGE 150000)\n string(REGEX REPLACE "[0-4]" "x" text "${i}")\nendforeach()\n'
PERL_SCRIPT = 'my %h; $h{sprintf("%x", $_ * 7919)} = [$_] for 1..400000; my @k = sort keys %h'


def commands(folder):
    compiler = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    subprocess.run(
        ["g++", "-E", "-x", "c++", "-", "-o", folder / "in.ii"], input=SOURCE, text=True, check=True
    )
    (folder / "in.cmake").write_text(CMAKE_SCRIPT)
    (folder / "in.bin").write_bytes(random.Random(1).randbytes(1 << 20).hex().encode())
    return {
        "gcc": [compiler, "-quiet", "-fpreprocessed", "-O1", "in.ii", "-o", "out.s"],
        "cmake": ["cmake", "-P", "in.cmake"],
        "perl": ["perl", "-e", PERL_SCRIPT],
        "xz": ["xz", "-k", "-T1", "in.bin"],
    }


@pytest.mark.parametrize("program", ["gcc", "cmake", "perl", "xz"])
def test_stacks_equal_libunwinds(build, tmp_path, program):
    environment = {**os.environ, "LD_PRELOAD": str(build / "tests/libbeside_libunwind.so")}
    subprocess.run(commands(tmp_path)[program], cwd=tmp_path, env=environment, check=True)
    same, different, unknown = map(int, (tmp_path / "tally").read_text().split())
    assert different == 0
    assert same > 30 and unknown < same / 10
