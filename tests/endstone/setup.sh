# shellcheck shell=bash
# Endstone itself, under the oldest and the newest Python that the plugin serves.

need_packages bubblewrap openssl

install_endstone() {
    local python=$1 folder=$TICKWISE_DEPS/endstone/$1
    shift
    [ "$(cat "$folder/installed.txt" 2>/dev/null)" != "$*" ] || return 0
    say "Installing $* for Python $python"
    rm -rf "$folder"
    pip --python "$TICKWISE_DEPS/conda/python$python/bin/python" install --quiet --root-user-action=ignore \
        --disable-pip-version-check --target "$folder" "$@" >&2 || return
    # The stand-in's loader would take papi for a plugin, and that needs a real server.
    rm -f "$folder"/endstone_papi-*/entry_points.txt
    echo "$*" >"$folder/installed.txt"
}

# need_endstone PYTHON_VERSION REQUIREMENT...
need_endstone() {
    need_conda "python$1" linux-64 "python=$1"
    exclusively install_endstone "$@"
}

need_endstone 3.10 endstone==0.11.6
need_endstone 3.14 endstone==0.11.14 endstone-papi==0.2.0

# shellcheck source=scripts/lib/package_wheel.sh
source "$ROOT/scripts/lib/package_wheel.sh"
need_wheel_tools
