"""Uses the wheel's library as the plugin does, and reloads it as Endstone does: plugin_host.py WHEEL DATA"""

import importlib
import json
import shutil
import sys
import time
import types
import zipfile
from pathlib import Path

SENDER = {"id": "console", "name": "Server", "permissions": ["spark.profiler"]}


def restock_shops():
    end = time.perf_counter() + 0.02
    while time.perf_counter() < end:
        sum(range(1000))


def command(probe, text, awaited):
    """Ticks until the reply comes."""
    assert probe.send({"type": "command", "text": text, "sender": SENDER})
    replies = []
    tick = probe.builtin("tick", types.SimpleNamespace(mspt=20.0), "mspt", (), replies.append)
    while not any(awaited in json.loads(reply).get("text", "") for reply in replies):
        tick()
        restock_shops()


for _ in range(2):
    with zipfile.ZipFile(sys.argv[1]) as wheel:
        wheel.extractall("site")
    # The package's own __init__ needs Endstone.
    sys.modules["spark"] = types.ModuleType("spark")
    sys.modules["spark"].__path__ = ["site/endstone_spark"]
    probe = importlib.import_module("spark.probe").Probe(Path(sys.argv[2]))
    probe.attach()
    command(probe, "profiler start --interval 10", "now running")
    for _ in range(30):
        restock_shops()
    command(probe, "profiler stop --save-to-file", "Saved the profile")
    probe.detach()
    shutil.rmtree("site")
