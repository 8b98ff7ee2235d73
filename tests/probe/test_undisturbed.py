import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.spark import Profile

pytestmark = pytest.mark.sanitized
TIME = ["--interval", "1", "--include-sleeping"]
LEAKS = ["--alloc-live-only", "--interval", "20000"]
HAZARDS = ["exceptions", "loading", "forking", "short_threads", "cancelling", "own_signals"]
HAZARDS_TO_SIGNALS = ["resetting_signals", "closing_descriptors", "main_thread_exit"]


def libraries(profiled):
    return [profiled.program("libfirst.so"), profiled.program("libsecond.so")]


@pytest.mark.parametrize("hazard", HAZARDS + HAZARDS_TO_SIGNALS)
def test_hazards_under_a_time_profile(profiled, hazard):
    profile = profiled("hazards", hazard, *libraries(profiled), flags=TIME, timeout=60)
    assert profiled.result.stdout == "done\n"
    assert profile.counts["samples"] - profile.counts["samples without a stack"] > 20


@pytest.mark.parametrize("hazard", HAZARDS[:4])
def test_hazards_under_a_leak_profile(profiled, hazard):
    profile = profiled("hazards", hazard, *libraries(profiled), flags=LEAKS, timeout=60)
    assert profiled.result.stdout == "done\n"
    assert profile.counts["samples"] > 0
    assert profile.weight("library_allocate") == profile.weight("throw_from") == 0


def test_a_thread_that_blocks_signals_is_accounted_for_and_starves_nobody(profiled):
    profile = profiled("hazards", "blocking", flags=["--interval", "1"])
    blocked = profile.weight("(running, with the profiler's signal blocked)")
    assert blocked > 0.9 * profile.threads["Blocker"] > 300
    assert profile.weight("main", "blocking") > 350


@pytest.mark.parametrize("sleeping", [[], ["--include-sleeping"]])
def test_no_wait_is_interrupted(profiled, sleeping):
    profile = profiled("waits", "short_waits", "100", flags=["--interval", "0.05", *sleeping])
    assert profile.counts["waits cut short by a sample"] == 0
    assert not any(
        "tickwise" in frame or "restore_rt" in frame for stack in profile.stacks for frame in stack
    )


@pytest.mark.parametrize("scenario", ["long_transfers", "own_interruptions"])
def test_transfers_stay_whole_and_own_signals_still_interrupt(profiled, scenario):
    assert profiled("waits", scenario, flags=["--interval", "0.05"], timeout=15).counts["samples"] > 20


def test_without_root_perf_events_or_ptrace(build, profiled):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        home.chmod(0o777)
        for file in ["bin/tickwise", "lib/libtickwise.so", "tests/sandbox", "tests/workloads"]:
            shutil.copy(build / file, home)
        command = "./sandbox ./tickwise run -o out --data-dir data --include-sleeping -- ./workloads"
        as_nobody = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
        # The leak checker itself uses ptrace.
        environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
        for scenario, function in [("ticks", "wait_for_disk"), ("awkward_stacks", "after_trampoline")]:
            subprocess.run([*command.split(), scenario], cwd=home, check=True, env=environment, **as_nobody)
            assert Profile(home / "out").weight("main", function) > 100
