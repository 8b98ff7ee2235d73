# shellcheck shell=bash
# Endstone itself, for the stand-in host.

install_endstone() {
    local folder=$TICKWISE_DEPS/endstone/$1 python=$2
    shift 2
    [ "$(cat "$folder/installed.txt" 2>/dev/null)" != "$*" ] || return 0
    say "Installing $*"
    rm -rf "$folder"
    pip --python "$python" install --quiet --root-user-action=ignore --disable-pip-version-check \
        --target "$folder" "$@" >&2 || return
    # The stand-in's loader would take papi for a plugin, and that needs a real server.
    rm -f "$folder"/endstone_papi-*/entry_points.txt
    echo "$*" >"$folder/installed.txt"
}

# need_endstone PYTHON_VERSION REQUIREMENT...
need_endstone() {
    need_conda "python$1" linux-64 "python=$1"
    exclusively install_endstone "$1" "$TICKWISE_DEPS/conda/python$1/bin/python" "${@:2}"
}

# need_windows_endstone PYTHON_VERSION REQUIREMENT...
need_windows_endstone() {
    need_conda windows-python win-64 "python=$1"
    exclusively install_endstone windows "$(command -v python)" "${@:2}" \
        --platform win_amd64 --python-version "$1" --only-binary :all: --no-compile
}
