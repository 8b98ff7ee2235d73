"""Runs the same server without tickwise and with each thread dumper, and prints what each costs."""

import argparse
import contextlib
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

TARGET_PERCENT = 0.5
# Past the first checkpoint, which works out the names. What follows is a whole number of their periods.
WARM_UP_SECONDS = 9
SETTINGS = 'bytebinUrl = "http://127.0.0.1:9/"\nbytesocksHost = "127.0.0.1:9"\n'


@dataclass
class Cost:
    probe: float  # percent of a core
    recorder: float
    tick_ms: float  # the median
    lost: float  # percent of the ticks' time


def find_recorder(folder: str) -> Path:
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if path.read_bytes().split(b"\0")[1:3] == [b"recorder", os.fsencode(folder)]:
                return path.parent
    raise SystemExit("The recorder did not start.")


def cpu_seconds(threads: list[Path]) -> float:
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def measure(build: Path, dumper: str | None, seconds: int) -> Cost:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        Path(folder, "config.toml").write_text(f'{SETTINGS}backgroundProfilerThreadDumper = "{dumper}"\n')
        warm_up = WARM_UP_SECONDS if dumper else 1
        command = [f"{build}/bench/always_on_server", str(warm_up + seconds + 1)]
        command += [f"{build}/bin/tickwise", folder] if dumper else []
        with subprocess.Popen(command, stdout=output) as server:
            time.sleep(warm_up)
            threads = Path(f"/proc/{server.pid}/task").iterdir()
            probe = [thread for thread in threads if (thread / "comm").read_text().startswith("tickwise")]
            recorder = list((find_recorder(folder) / "task").iterdir()) if dumper else []
            if dumper and not probe:
                raise SystemExit("The probe has no thread.")
            before = cpu_seconds(probe), cpu_seconds(recorder)
            time.sleep(seconds)
            spent = cpu_seconds(probe) - before[0], cpu_seconds(recorder) - before[1]
        output.seek(0)
        ticks = [tuple(map(int, line.split())) for line in output][20 * warm_up :]
    # The worst twentieth is left out: other programs cause it, with and without tickwise.
    usual = sorted(ticks, key=lambda tick: tick[1])[: len(ticks) * 19 // 20]
    return Cost(
        probe=100 * spent[0] / seconds,
        recorder=100 * spent[1] / seconds,
        tick_ms=statistics.median(length for length, _ in ticks) / 1e6,
        lost=100 * sum(lost for _, lost in usual) / sum(length for length, _ in usual),
    )


def verdict(percent: float) -> str:
    return f"{percent:.2f}% ({'met' if percent <= TARGET_PERCENT else 'MISSED'})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--seconds", type=int, default=15, help="of each measurement")
    arguments = parser.parse_args()
    plain = measure(arguments.build, None, arguments.seconds)
    print(f"The target for both costs is {TARGET_PERCENT}%.")
    print(f"{'without':8} median tick {plain.tick_ms:.2f} ms; {plain.lost:.2f}% of it is interruptions")
    for dumper in ["default", "all"]:
        cost = measure(arguments.build, dumper, arguments.seconds)
        added, total = verdict(cost.lost - plain.lost), verdict(cost.probe + cost.recorder)
        print(f"{dumper:8} median tick {cost.tick_ms:.2f} ms; added interruptions: {added}")
        print(f"{'':8} of a core: probe {cost.probe:.2f}% + recorder {cost.recorder:.2f}% = {total}")


if __name__ == "__main__":
    main()
