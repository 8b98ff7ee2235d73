"""The allocation profiler beside its peers. Arguments name the parts to run."""

import re
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

from measuring import BUILD, OUTPUT, SCRATCH, Command, output_of, row, under_tickwise
from support.minetest import minetest_command
from support.spark import Profile

ALLOCATIONS = BUILD / "tests/allocations"
MODES = {"--alloc": 1.0, "--alloc-live-only": 2.0}
JEMALLOC, TCMALLOC = {"LD_PRELOAD": "libjemalloc.so.2"}, {"LD_PRELOAD": "libtcmalloc.so.4"}


def pair(
    prefix: Command,
    environment: dict[str, str],
    threads: int = 1,
    size: int = 64,
    batches: int = 100,
    held: int = 64,
    gigabytes: int = 0,
) -> tuple[float, float]:
    """The nanoseconds of a pair that goes past the import slots, and what going through them adds."""
    command = [*prefix, BUILD / "bench/pairs", *map(str, [threads, size, 100000, batches, held, gigabytes])]
    plain, added = re.findall(r"^pair (\S+) (\S+)$", output_of(command, environment), re.M)[0]
    return float(plain), float(added)


def hooks() -> None:
    for threads in [1, 2]:
        for mode, target in MODES.items():
            # At this interval next to no sample is taken, which leaves the hooks alone.
            plain, added = pair(under_tickwise(mode, "--interval", "2000000000"), {}, threads)
            figure = f"{added:.2f} ns on {plain:.1f}, {added / plain:.0%}"
            row(f"Added to a pair, {threads} thread(s), {mode}", figure, f"{target} ns", added <= target)


def crowds() -> None:
    """With samples, where the live blocks or the threads are many."""
    for threads, held, gigabytes in [*((1, 65536, size) for size in [2, 20, 100]), (64, 64, 0)]:
        shape = {"threads": threads, "batches": 10 + 60 // threads, "held": held, "gigabytes": gigabytes}
        ours = [pair(under_tickwise(mode), {}, **shape)[1] for mode in MODES]
        row(
            f"Both modes: {threads} thread(s), {held} blocks, {gigabytes} GiB live",
            f"{ours[0]:.2f}, {ours[1]:.2f} ns",
        )


def peers() -> None:
    """The peers sit inside malloc, so each is measured against a run without it."""
    for size in [64, 1000]:
        heaptrack = (
            pair(["heaptrack", "-o", "heap"], {}, size=size, batches=10)[0] - pair([], {}, size=size)[0]
        )
        row(f"Whole overhead a pair, {size} bytes: heaptrack", f"{heaptrack:.1f} ns")
        for mode in MODES:
            added = pair(under_tickwise(mode), {}, size=size)[1]
            row(
                f"  tickwise {mode}",
                f"{added:.2f} ns, {heaptrack / added:.0f}x lower",
                "50x",
                added * 50 <= heaptrack,
            )
        for name, allocator, sampling in [
            ("jemalloc", JEMALLOC, {"MALLOC_CONF": "prof:true,lg_prof_sample:19"}),
            ("tcmalloc", TCMALLOC, {"TCMALLOC_SAMPLE_PARAMETER": "524288"}),
        ]:
            own = pair([], allocator | sampling, size=size)[0] - pair([], allocator, size=size)[0]
            preload = ["sh", "-c", f'LD_PRELOAD="{allocator["LD_PRELOAD"]} $LD_PRELOAD" exec "$@"', "sh"]
            ours = [pair([*under_tickwise(mode), *preload], {}, size=size)[1] for mode in MODES]
            row(
                f"  {name}'s own sampler; tickwise's two modes on it",
                f"{own:.2f} ns; {ours[0]:.2f}, {ours[1]:.2f} ns",
            )


def truth() -> None:
    megabytes = 5000
    output_of([*under_tickwise("--alloc"), ALLOCATIONS, "sites", str(megabytes)])
    sizes = Profile(OUTPUT).megabytes()
    errors = [sizes[site] / megabytes - 1 for site in ["tiny_blocks", "middling_blocks", "huge_blocks"]]
    worst = max(map(abs, errors))
    row(
        "Worst site at 10,000 samples each; the total",
        f"{worst:.1%}; {statistics.mean(errors):+.1%}",
        "3%",
        worst <= 0.03,
    )


def scale() -> None:
    output_of([*under_tickwise("--alloc-live-only"), ALLOCATIONS, "huge_heap", "64"])
    profile = Profile(OUTPUT)
    dropped = sum(count for name, count in profile.counts.items() if "dropped" in name)
    row(
        "A live heap of 64 GiB", f"{profile.total / 2**30:.1f} GiB, {dropped} dropped", "no drop", not dropped
    )


def minetest() -> None:
    """The server's own processor time for a fixed piece of terrain, in turns with and without a profile."""
    seconds: dict[str, list[float]] = {mode: [] for mode in ["plain", *MODES]}
    for turn in range(7):
        for mode, times in seconds.items():
            server = minetest_command(Path(SCRATCH.name) / f"minetest{mode}{turn}", 0)
            if not server:
                sys.exit("Minetest is not installed")
            prefix = [] if mode == "plain" else under_tickwise(mode)
            used = output_of([*prefix, "bash", "-c", '"$@" >/dev/null; times', "bash", *server]).splitlines()[
                1
            ]
            times.append(sum(map(float, re.findall(r"0m([\d.]+)s", used))))
    plain = statistics.median(seconds["plain"])
    row("Minetest's CPU time", f"{plain:.3f} s, spread {statistics.stdev(seconds['plain']) / plain:.1%}")
    for mode in MODES:
        added = statistics.median(seconds[mode]) / plain - 1
        row(f"  {mode}", f"{added:+.1%}", "1%", added <= 0.01)


PARTS: list[Callable[[], None]] = [hooks, crowds, peers, truth, scale, minetest]

if __name__ == "__main__":
    for part in PARTS:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
