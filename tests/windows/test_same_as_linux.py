"""The Linux tests that hold word for word, run on the Windows programs of the same names."""

# ruff: noqa: F401
from probe.test_allocations import (
    test_libraries_are_hooked_before_their_constructors_and_again_when_reloaded,
    test_the_default_interval,
    test_threads_and_ticks_can_be_selected,
)
from probe.test_stacks import test_a_stack_that_cannot_be_finished_is_kept_marked_and_counted
from recorder.test_selection import (
    test_an_empty_profile_says_why,
    test_only_long_ticks_are_kept,
    test_which_waits_count,
)
