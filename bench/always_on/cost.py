"""What the background profiler costs a server with 64 mostly idle threads, with each thread dumper."""

import argparse
import contextlib
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

TARGET_PERCENT = 0.5
# Past the first checkpoint, which works out the names.
WARM_UP_SECONDS = 9
TICKS_PER_TURN, TICKS_TO_SETTLE = 10, 2
SETTINGS = 'bytebinUrl = "http://127.0.0.1:9/"\nbytesocksHost = "127.0.0.1:9"\n'
# The same work for the probe as the background profile.
START_COMMANDS = {"default": "profiler start --interval 10", "all": "profiler start --interval 10 --thread *"}


@contextlib.contextmanager
def server_command(build: Path, seconds: int, setting: str) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.toml").write_text(SETTINGS + setting)
        yield [f"{build}/bench/always_on_server", str(seconds), f"{build}/bin/tickwise", folder]


def find_recorder(folder: str) -> Path:
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if path.read_bytes().split(b"\0")[1:3] == [b"recorder", os.fsencode(folder)]:
                return path.parent
    raise SystemExit("The recorder did not start.")


def cpu_seconds(threads: list[Path]) -> float:
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def verdict(percent: float) -> str:
    return f"{percent:.2f}% (target {TARGET_PERCENT}%: {'met' if percent <= TARGET_PERCENT else 'MISSED'})"


def measure_cpu(build: Path, dumper: str, seconds: int) -> str:
    setting = f'backgroundProfilerThreadDumper = "{dumper}"'
    with (
        server_command(build, WARM_UP_SECONDS + seconds + 1, setting) as command,
        subprocess.Popen(command, stdout=subprocess.DEVNULL) as server,
    ):
        time.sleep(WARM_UP_SECONDS)
        threads = Path(f"/proc/{server.pid}/task").iterdir()
        (probe,) = [thread for thread in threads if (thread / "comm").read_text() == "tickwise\n"]
        groups = [[probe], list((find_recorder(command[-1]) / "task").iterdir())]
        before = list(map(cpu_seconds, groups))
        time.sleep(seconds)
        shares = [100 * (cpu_seconds(groups[i]) - before[i]) / seconds for i in range(2)]
    return f"of a core: probe {shares[0]:.2f}% + recorder {shares[1]:.2f}% = {verdict(sum(shares))}"


def measure_ticks(build: Path, dumper: str, seconds: int) -> str:
    """Compares each half second of sampling with the half second before it, which had none."""
    with server_command(build, seconds, "backgroundProfiler = false") as command:
        output = subprocess.check_output([*command, START_COMMANDS[dumper]], text=True)
    lengths, gaps, calls = zip(*(map(int, line.split()) for line in output.splitlines()), strict=True)

    def added(values: tuple[int, ...]) -> float:
        starts = range(0, len(values), TICKS_PER_TURN)
        turns = [statistics.mean(values[at + TICKS_TO_SETTLE : at + TICKS_PER_TURN]) for at in starts]
        return statistics.median(on - off for off, on in zip(turns[::2], turns[1::2], strict=True))

    tick, in_calls = statistics.median(lengths), statistics.median(calls)
    return (
        f"of a {tick / 1e6:.1f} ms tick: gaps {added(gaps) / 1e3:.0f} us + calls {in_calls / 1e3:.1f} us"
        f" = {verdict(100 * (added(gaps) + in_calls) / tick)}; by whole ticks {added(lengths) / tick:.2%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--seconds", type=int, default=15, help="of each measurement")
    arguments = parser.parse_args()
    for dumper in START_COMMANDS:
        for measure in [measure_cpu, measure_ticks]:
            print(f"{dumper:8} {measure(arguments.build, dumper, arguments.seconds)}", flush=True)


if __name__ == "__main__":
    main()
