import json
import subprocess

import pytest
from python.interpreters import PROGRAMS


@pytest.mark.sanitized
def test_line_tables_read_as_python_reads_them(python, minor, build):
    cases = json.loads(subprocess.check_output([python, PROGRAMS / "line_tables.py"]))
    output = subprocess.check_output([build / "tests/line_of", str(minor)], input="\n".join(cases), text=True)
    assert len(cases) > 300
    assert [list(map(int, line.split())) for line in output.splitlines()] == list(cases.values())
