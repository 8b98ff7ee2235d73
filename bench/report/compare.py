"""Times the reports beside pprof on the same trees, and symbolize: compare.py BUILD GO [SHAPE...]"""

import os
import subprocess
import sys
import time
from pathlib import Path

Command = list[str | Path]

# Arguments of the tests' make_large_profile.
SHAPES = {
    "usual": "100_000, windows=10",
    "million": "1_000_000",
    "hour": "1_000_000, windows=60",
    "shallow": "1_000_000, deepest=6, functions=200_000, windows=10",
    "stripped": "1_000_000, functions=500_000, windows=10, stripped=True",
}
LIST_LINES = 3_000_000


def measure(command: Command, runs: int) -> tuple[float, float]:
    """The best wall time in seconds, and the peak memory in MB."""
    results = []
    for _ in range(runs):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"failed: {command}")
        results.append((time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6))
    return min(results)


def make_input(build: Path, shape: str) -> Path:
    """In a process of its own, because a child inherits its parent's peak memory."""
    path = build / "bench" / f"{shape}.sparkprofile"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        profile = f"report.profiles.make_large_profile({SHAPES[shape]}).SerializeToString()"
        program = f"import sys, report.profiles; sys.stdout.buffer.write({profile})"
        with path.with_suffix(".part").open("wb") as part:
            subprocess.run([sys.executable, "-c", program], stdout=part, check=True)
        path.with_suffix(".part").rename(path)
    return path


def compare(build: Path, go: str, shape: str) -> None:
    tickwise, profile = build / "bin/tickwise", make_input(build, shape)
    converted = profile.with_suffix(".pb.gz")
    commands: dict[str, Command] = {
        "tickwise report": [tickwise, "report", profile],
        "  --format folded": [tickwise, "report", profile, "--format", "folded"],
        "  --format html": [tickwise, "report", profile, "--format", "html"],
        "  --format pprof": [tickwise, "report", profile, "-o", converted],
        "tickwise diff": [tickwise, "diff", profile, profile],
    }
    results = {name: measure(command, 3) for name, command in commands.items()}
    peer = results["go tool pprof -top"] = measure([go, "tool", "pprof", "-top", converted], 1)
    print(f"{shape}: nodes={SHAPES[shape]}, {profile.stat().st_size / 1e6:.0f} MB")
    for name, (seconds, megabytes) in results.items():
        print(f"  {name:20}{seconds:7.2f} s{megabytes:7.0f} MB{peer[0] / seconds:7.1f}x pprof's speed")
    seconds = results["tickwise report"][0]
    verdict = "met" if seconds <= 1 and 2 * seconds <= peer[0] else "MISSED"
    print(f"  target (1 s, and twice pprof's speed): {verdict}", flush=True)


def time_symbolize(build: Path) -> None:
    profile = make_input(build, "stripped")
    symbols = profile.with_suffix(".txt")
    with symbols.open("w") as out:
        for i in range(1, LIST_LINES + 1):
            out.write(f"{48 * i:016x} {48:016x} T _ZN5Actor11tick{i:07}Ev\n")
    output = profile.with_suffix(".named")
    seconds, megabytes = measure(
        [build / "bin/tickwise", "symbolize", profile, "-s", symbols, "-o", output], 3
    )
    print(f"symbolize: nodes={SHAPES['stripped']}, {LIST_LINES:,} lines: {seconds:.2f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    for name in sys.argv[3:] or SHAPES:
        if name == "stripped":
            time_symbolize(Path(sys.argv[1]))
        else:
            compare(Path(sys.argv[1]), sys.argv[2], name)
