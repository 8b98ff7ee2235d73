"""The Linux tests of `tickwise run`, word for word, on the Windows builds of the same programs."""

# ruff: noqa: F401
from probe.test_allocations import (
    test_a_leak_is_named_after_a_kill,
    test_blocks_are_followed_to_the_end,
    test_estimates_are_unbiased_for_tiny_and_huge_blocks,
    test_libraries_are_hooked_before_their_constructors_and_again_when_reloaded,
    test_the_default_interval,
    test_threads_and_ticks_can_be_selected,
)
from recorder.test_run import test_a_command_that_cannot_run, test_a_crash_or_kill_still_gives_the_profile
from recorder.test_selection import (
    test_an_empty_profile_says_why,
    test_bad_flags_are_named_and_nothing_runs,
    test_only_long_ticks_are_kept,
    test_which_waits_count,
)
