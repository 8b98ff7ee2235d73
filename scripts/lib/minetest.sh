# shellcheck shell=bash
# Debian's Minetest server: a real, stripped, threaded game server to profile.

# Sets MINETEST to its executable. Where the distribution has renamed it, tests that need it are skipped.
need_minetest() {
    local folder=$TICKWISE_DEPS/debian/minetest libraries
    local home=$folder/usr/share/games/minetest
    export MINETEST=$home/bin/minetestserver
    [ ! -x "$MINETEST" ] || return 0
    mapfile -t libraries < <(private_apt install --simulate --no-install-recommends minetest-server |
        awk '/^Inst lib/ { print $2 }')
    need_packages "${libraries[@]}"
    need_unpacked minetest minetest-server minetest-data || return 0
    # It finds its data beside its executable.
    [ ! -x "$folder/usr/lib/minetest/minetestserver" ] ||
        install -D "$folder/usr/lib/minetest/minetestserver" "$MINETEST"
}
