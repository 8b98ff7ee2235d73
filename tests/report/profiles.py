"""Writes spark profiles with Google's protobuf library, from stacks such as "main;game.tick;libc.read"."""

import json
import operator
import random
import subprocess
from pathlib import Path

from google.protobuf import descriptor_pb2, message_factory

HERE = Path(__file__).resolve().parent
START = 1_700_000_000_000


def load_messages():
    command = ["protoc", f"-I{HERE}", f"-I{HERE.parents[1] / 'src'}", "--include_imports"]
    encoded = subprocess.check_output([*command, "-o/dev/stdout", "layouts.proto"])
    return message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(encoded).file)


MESSAGES = load_messages()
Profile = MESSAGES["layouts.Profile"]


def grow_tree(stacks, windows):
    """Returns {frame: (weights with callees, {callee: ...})} for the threads."""
    threads = {}
    for stack, weights in stacks.items():
        level = threads
        for frame in stack.split(";") if isinstance(stack, str) else stack:
            totals, level = level.setdefault(frame, ([0] * windows, {}))
            for window, weight in enumerate(weights if isinstance(weights, list) else [weights]):
                totals[window] += weight
    return threads


def encode(text):
    return text.encode(errors="surrogateescape")


def name_node(node, frame):
    """A frame is "class.method", or a tuple of class, method, and perhaps parameters and line."""
    parts = frame if isinstance(frame, tuple) else frame.rpartition(".")[::2]
    parts = (*parts, *("", 0)[len(parts) - 2 :])
    node.class_name, node.method_name, node.method_desc = map(encode, (parts[0] or "native", *parts[1:3]))
    node.line_number = parts[3]


def add_nested(parent, callees):
    for frame, (weights, below) in callees.items():
        node = parent.children.add(time=sum(weights))
        name_node(node, frame)
        add_nested(node, below)


def add_flat(thread, callees, layout):
    callers_first = layout == "callers first"
    indexes = []
    for frame, (weights, below) in callees.items():
        refs = [] if callers_first else add_flat(thread, below, layout)
        indexes.append(len(thread.children))
        node = thread.children.add(times=weights, private_to_endstone=int(layout == "endstone"))
        name_node(node, frame)
        node.children_refs.extend(add_flat(thread, below, layout) if callers_first else refs)
    return indexes


def make_profile(stacks, *, layout="java", ticks=0, seconds=10, mode="time", **extras):
    """`stacks` maps each stack to its own weight, or to a list with one for each time window."""
    windows = max((len(w) for w in stacks.values() if isinstance(w, list)), default=1)
    profile = Profile()
    metadata = profile.metadata
    metadata.start_time, metadata.end_time = START, START + seconds * 1000
    metadata.number_of_ticks = ticks
    metadata.sampler_mode = int(mode != "time")
    metadata.platform_metadata.name = "example"
    for key, value in {"mode": mode, **extras}.items():
        metadata.extra_platform_metadata[key] = json.dumps(value)
    for name, (weights, callees) in grow_tree(stacks, windows).items():
        thread = profile.threads.add(name=encode(name))
        if layout == "nested":
            thread.time = sum(weights)
            add_nested(thread, callees)
        else:
            thread.times.extend(weights)
            thread.children_refs.extend(add_flat(thread, callees, layout))
    for window in range(0 if layout == "nested" else windows):
        profile.time_windows.append(1000 + window)
        statistics = profile.time_window_statistics[1000 + window]
        statistics.ticks, statistics.duration = ticks // windows, seconds * 1000 // windows
        statistics.start_time = START + window * statistics.duration
    return profile


def make_large_profile(nodes, *, windows=1, functions=20_000, seed=1, deepest=60, stripped=False):
    """A random tree of exactly so many nodes, shaped like a game's: deep, bushy, and mostly light."""
    chance = random.Random(seed)
    profile = make_profile({"Server thread": [0] * windows}, ticks=1200 * windows, seconds=60 * windows)
    thread = profile.threads[0]
    names = [(b"net.game.world.Entity%d" % (i // 12), b"updateState%d" % i) for i in range(functions)]
    if stripped:
        names = [(b"server", b"0x%x" % (48 * (i + 1))) for i in range(functions)]
    profile.class_sources.update({names[i][0].decode(): f"Plugin{i % 7}" for i in range(0, functions, 240)})

    def grow(count, depth, frame_of_caller):
        """Adds so many nodes as callees, and returns their indexes and their summed weights."""
        indexes, totals = [], [0] * windows
        while count:
            size = 1 if depth == deepest else min(count, 1 + int(count * chance.random() ** 0.4 * 1.1))
            count -= size
            frame = (frame_of_caller * 31 + len(indexes) * 7919 + 1) % functions
            refs, weights = grow(size - 1, depth + 1, frame)
            if not refs or chance.random() < 0.2:
                weights[chance.randrange(windows)] += 4 * int(chance.paretovariate(1.3))
            indexes.append(len(thread.children))
            class_name, method_name = names[frame]
            thread.children.add(
                class_name=class_name, method_name=method_name, times=weights, children_refs=refs
            )
            totals = list(map(operator.add, totals, weights))
        return indexes, totals

    thread.children_refs[:], thread.times[:] = grow(nodes, 1, 0)
    return profile


def folded(text):
    """Folded stacks as {stack: weight}."""
    return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in text.splitlines())}
