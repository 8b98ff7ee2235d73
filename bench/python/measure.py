"""What sampling costs call-heavy Python, beside py-spy: measure.py PYTHON..."""

import subprocess
import sys
from pathlib import Path

from measuring import OUTPUT, Command, output_of, row, under_tickwise

ROUNDS, SECONDS, DEPTH = 5, 0.3, 20
# All take 250 samples a second, which is tickwise's default.
PY_SPY: Command = ["py-spy", "record", "--rate", "250", "--format", "raw", "-o", OUTPUT]
PROFILERS: dict[str, Command] = {
    "none": [],
    "tickwise": under_tickwise("--interval", "4"),
    "py-spy": [*PY_SPY, "--"],
    "py-spy --native": [*PY_SPY, "--native", "--"],
}


def time_once(profiler: Command, python: str) -> tuple[float, float]:
    command = [*profiler, python, Path(__file__).with_name("calls.py"), str(DEPTH), str(SECONDS)]
    # py-spy's exit status says only whether it saw the program end.
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    typical, lost = output.partition("timed")[2].split()[:2]
    return float(typical), float(lost)


def compare(python: str) -> None:
    rounds = [
        {name: time_once(command, python) for name, command in PROFILERS.items()} for _ in range(ROUNDS)
    ]
    typical = {name: min(each[name][0] for each in rounds) for name in PROFILERS}
    # A busy neighbour only ever adds to a round, by as much as several times the cost that we look for.
    least = {name: min(each[name][1] for each in rounds) for name in PROFILERS}
    lost = {name: least[name] - least["none"] for name in PROFILERS}
    version, own = output_of([python, "-V"]).strip(), lost["tickwise"]
    slowdown = typical["tickwise"] / typical["none"] - 1
    row(f"{version}: slower between samples", f"{slowdown:+.1%}", "within 1%", slowdown <= 0.01)
    row(f"{version}: held up by samples", f"{own:.2%}", "within 1%", own <= 0.01)
    for peer in ["py-spy", "py-spy --native"]:
        figure = f"{lost[peer]:.2%}, {lost[peer] / own:.1f} times ours"
        row(f"  {peer}", figure, "twice ours", lost[peer] >= 2 * own)


for interpreter in sys.argv[1:]:
    compare(interpreter)
