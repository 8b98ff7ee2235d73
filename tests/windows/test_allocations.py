import pytest

# So small that a block of a megabyte is always sampled, and weighs its size.
EXACT = ["--interval", "20000"]
ENTRY_POINTS = "malloc calloc realloc recalloc aligned_malloc strdup HeapAlloc HeapReAlloc LocalAlloc msvcrt"


@pytest.mark.parametrize(("mode", "each"), [("--alloc", 2), ("--alloc-live-only", 1)])
def test_every_entry_point_counts_once_with_its_caller_as_the_leaf(profiled, mode, each):
    profile = profiled("allocations", "entry_points", flags=[mode, *EXACT])
    # The program has its own operator new, as every program from Microsoft's compiler has.
    assert round(profile.weight("with_new") / 2**20) == each
    leaves = profile.megabytes()
    assert sum(leaves.values()) == 11 * each
    assert {f"with_{name}": each for name in ENTRY_POINTS.split()}.items() <= leaves.items()


def test_estimates_are_unbiased_for_tiny_and_huge_blocks(profiled):
    # About 5,000 samples a site, so 7% is five standard deviations.
    profile = profiled("allocations", "sites", "100", flags=["--alloc", *EXACT])
    for site in ["tiny_blocks", "middling_blocks", "huge_blocks"]:
        assert profile.megabytes()[site] == pytest.approx(100, rel=0.07)


def test_blocks_are_followed_to_the_end_and_errors_are_kept(profiled):
    profile = profiled("allocations", "lifetimes", flags=["--alloc-live-only", *EXACT])
    assert profile.megabytes() == {"move_block": 8, "then_not_resized": 1, "in_private_heap": 1}


def test_a_leak_is_named_after_a_kill(profiled):
    profile = profiled("allocations", "leak_until_killed", flags=["--alloc-live-only"], status=9)
    assert profile.share("planted_leak") > 0.9
    assert profile.weight("planted_leak") == pytest.approx(40e6, rel=0.5)
