"""Random use and abuse of one server. For the long form: SOAK_SECONDS=1800 scripts/test -k soak -s"""

import os
import random
import signal
import time
from collections import Counter
from pathlib import Path

import pytest
from support.spark import Profile
from support.waiting import wait_until

SECONDS = float(os.environ.get("SOAK_SECONDS", "8"))
MODES = [
    "",
    "--interval 0.5 --include-sleeping",
    "--only-ticks-over 20",
    "--alloc --interval 5000",
    "--alloc-live-only",
]
WEIGHTS = {"start": 6, "stop": 4, "cancel": 2, "work": 8, "look": 3, "reload": 1, "kill": 1}


def act(host, action, chance):
    if action == "start":
        answer = host.spark(f"profiler start {chance.choice(MODES)} {chance.choice(['', '--thread *'])}")
        assert "now running" in answer or "already running" in answer
    elif action == "stop":
        host.spark(
            f"profiler stop {chance.choice(['', '--save-to-file'])}", until="Saved|Open the|not running"
        )
    elif action == "cancel":
        assert "cancelled" in (answer := host.spark("profiler cancel")) or "not running" in answer
    elif action == "work":
        host.type(f"!plugin {chance.choice([5, 30, 80])}", "spawn('minecraft:cow', 200); despawn(200)")
        assert host.ask("sum(len(str(n) * 300) for n in range(5000))") == 5667000
    elif action == "look":
        assert host.spark(chance.choice(["tps", "health", "spikes", "activity", "profiler info"]))
    elif action == "reload":
        host.type("reload()")
        host.ask("0")
    else:
        wait_until(lambda: len(host.recorders()) == 1)
        os.kill(host.recorders()[0], signal.SIGKILL)
        wait_until(lambda: host.control("tps").returncode == 0)


def resources(host):
    """Threads, descriptors and resident megabytes, just after a reload."""
    host.type("reload()", "import gc; gc.collect()")
    host.spark("tps")
    process = Path(f"/proc/{host.pid}")
    resident = int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6
    return len(os.listdir(process / "task")), len(os.listdir(process / "fd")), resident


@pytest.mark.timeout(SECONDS + 300)
def test_soak(host, bytebin):
    chance, done, usage = random.Random(1), Counter(), []
    for _ in range(4):
        end = time.monotonic() + SECONDS / 4
        while time.monotonic() < end:
            (action,) = chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
            act(host, action, chance)
            done[action] += 1
            time.sleep(chance.uniform(0, 0.2))
        usage.append(resources(host))
    files = host.files()
    print(f"{dict(done)}; {len(files)} files, {len(bytebin.posts)} uploads; at each quarter: {usage}")
    assert all(Profile(file).counts["damaged records"] == 0 for file in files)
    assert usage[-1][:2] == usage[0][:2]
    assert usage[-1][2] < usage[0][2] + 10
