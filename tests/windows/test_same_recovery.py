"""The Linux tests of checkpoints and stalls, word for word."""

# ruff: noqa: F401
from always_on.test_recovery import (
    killed,
    left,
    test_a_tick_that_never_ended_is_in_the_recovered_profile,
    test_a_tick_that_never_ended_was_saved_as_a_stall,
    test_allocation_and_leak_profiles_are_recovered,
    test_checkpoints_outlast_a_start_that_cannot_save_them,
    test_data_that_ended_three_recorders_is_not_read_again,
    test_the_background_profile_is_recovered_once,
    test_wholly_damaged_data_is_set_aside_and_a_later_versions_left_alone,
)
