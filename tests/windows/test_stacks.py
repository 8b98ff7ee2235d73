import re
import shutil
import subprocess
from pathlib import Path

from windows.wine import BUILD, FOREIGN, run

FAST = ["--interval", "1"]


def single_steps(scenario):
    """How many instructions were checked, how many walks were wrong, and how many unlike StackWalk64's."""
    return map(int, run(BUILD / "tests/walker.exe", scenario).stdout.split()[:3])


def test_stacks_equal_stackwalk64s_at_every_instruction_of_microsofts_code():
    steps, wrong, unlike = single_steps("library_frames")
    assert steps > 5000 and (wrong, unlike) == (0, 0)


def test_every_kind_of_frame_is_walked_at_every_instruction():
    # Wine's StackWalk64 loses its way in a stack probe and before a tail call, so the calls are the judge.
    steps, wrong, _ = single_steps("own_frames")
    assert steps > 100 and wrong == 0


def test_damaged_exception_data_is_never_read_past():
    assert run(BUILD / "tests/walker.exe", "damaged_tables").stdout == "done\n"


def test_a_failed_unwind_shortens_the_sample(profiled):
    profile = profiled("workloads", "awkward_stacks", flags=FAST)
    assert profile.weight("in_fiber", "half") > 0
    assert profile.weight("(incomplete stack)", "(generated code)", "fifth") > 0
    assert profile.weight("(incomplete stack)", "without_a_stack") > 0


def test_a_sleeping_thread_has_its_exact_stack(profiled):
    waits = profiled("workloads", "ticks", flags=["--include-sleeping"]).under("wait_for_disk", "Sleep")
    assert waits
    for stack in waits:
        names = [frame.split(".", 1)[1] for frame in stack[1:]]
        assert names[:2] == ["RtlUserThreadStart", "BaseThreadInitThunk"]
        assert names[names.index("main") :][:4] == ["main", "ticks", "wait_for_disk", "Sleep"]


def test_without_a_pdb_names_are_exports_and_then_starts(profiled, tmp_path):
    program, library = (
        Path(shutil.copy(BUILD / "tests" / n, tmp_path)) for n in ["workloads.exe", "first.dll"]
    )
    profile = profiled(program, "reload", tmp_path / "plugin.dll", library, flags=FAST)
    assert profile.share("library_spin") > 0.5
    listing = subprocess.check_output(["objdump", "-p", BUILD / "tests/first.dll"], text=True)
    base = int(re.search(r"ImageBase\s+(\w+)", listing)[1], 16)
    starts = {hex(int(start, 16) - base) for start in re.findall(r"^ \w{16}:\s(\w{16}) ", listing, re.M)}
    callees = {
        stack[stack.index("plugin.library_spin") + 1]
        for stack in profile.under("library_spin")
        if stack[-1] != "plugin.library_spin"
    }
    assert len(callees) == 1 and callees.pop().removeprefix("plugin.").split()[0] in starts


def test_threads_are_named_by_their_descriptions(profiled):
    profile = profiled("workloads", "threads", "800", "1", "MC_SERVER", FOREIGN, "я" * 40)
    assert {"MC_SERVER", FOREIGN, "я" * 31} <= set(profile.threads)
    assert profile.threads.get("Sleeper", 0) < 0.2 * profile.total


def test_a_thread_whose_cycle_count_stands_still_is_left_alone(profiled):
    profile = profiled("hazards", "cycle_counts", flags=["--include-sleeping", "--interval", "2"])
    assert int(profiled.result.stdout.split()[0]) <= 5
    assert profile.weight("sleep_for_ever") > 900
    assert profile.weight("counted_work") > 250 and profile.weight("counted_rest", "Sleep") > 250
