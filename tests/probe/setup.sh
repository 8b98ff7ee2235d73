# shellcheck shell=bash
# Real programs to profile, and the allocators that servers use.
need_packages libjemalloc2 libmimalloc2.0 libtcmalloc-minimal4 util-linux xz-utils
# shellcheck source=scripts/lib/minetest.sh
source "$ROOT/scripts/lib/minetest.sh"
need_minetest
