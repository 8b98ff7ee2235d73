"""Prints the line tables of some real modules for line_of, each with the lines that Python reads from it."""

import argparse
import base64
import json
import typing
from pathlib import Path


def all_code(code):
    yield code
    for constant in code.co_consts:
        if hasattr(constant, "co_lines"):
            yield from all_code(constant)


FAR_APART = "for x in y:" + "\n" * 5000 + "    x()\n"
cases = {}
for source in [Path(argparse.__file__).read_text(), Path(typing.__file__).read_text(), FAR_APART]:
    for code in all_code(compile(source, "source", "exec")):
        lines = [line or 0 for start, end, line in code.co_lines() for _ in range(start, end, 2)]
        cases[f"{code.co_firstlineno} {len(lines)} {base64.b64encode(code.co_linetable).decode()}"] = lines
print(json.dumps(cases))
