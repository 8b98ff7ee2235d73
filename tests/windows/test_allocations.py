import pytest
from probe.test_allocations import EXACT
from windows.wine import use_microsofts_runtime

ENTRY_POINTS = (
    "malloc calloc realloc recalloc aligned_malloc strdup wcsdup HeapAlloc HeapReAlloc LocalAlloc msvcrt"
)


@pytest.mark.parametrize(("mode", "each"), [("--alloc", 2), ("--alloc-live-only", 1)])
def test_every_entry_point_counts_once_with_its_caller_as_the_leaf(
    profiled, tmp_path, monkeypatch, mode, each
):
    use_microsofts_runtime(tmp_path, monkeypatch)
    profile = profiled(profiled.copy("allocations", tmp_path), "entry_points", flags=[mode, *EXACT])
    # The program has its own operator new, as every program from Microsoft's compiler has.
    assert round(profile.weight("with_new") / 2**20) == each
    leaves = profile.megabytes()
    assert sum(leaves.values()) == 12 * each
    assert {f"with_{name}": each for name in ENTRY_POINTS.split()}.items() <= leaves.items()


def test_a_destroyed_heap_frees_its_blocks_and_errors_are_kept(profiled):
    profile = profiled("allocations", "heaps_and_errors", flags=["--alloc-live-only", *EXACT])
    assert profile.megabytes() == {"in_private_heap": 1}
