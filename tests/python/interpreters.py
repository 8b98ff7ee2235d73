import os
from pathlib import Path

MINORS = [10, 11, 12, 13, 14]
PROGRAMS = Path(__file__).parent / "programs"


def conda(minor):
    return Path(os.environ["TICKWISE_DEPS"]) / "conda" / f"python3.{minor}"


def python_stacks(profile, *modules):
    """Each stack's frames from these modules, with its weight."""
    for stack, weight in profile.stacks.items():
        yield [frame for frame in stack[1:] if frame.split(".")[0] in modules], weight


def nodes_named(profile, method):
    return [node for thread in profile.data.threads for node in thread.children if node.method_name == method]
