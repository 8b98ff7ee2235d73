# shellcheck shell=bash
# Debian and Ubuntu packages: installed when we may, and otherwise unpacked into the user's cache.

UNPACKED=$TICKWISE_DEPS/root

# apt with its own package lists and downloads, which needs no privilege.
private_apt() {
    local state=$TICKWISE_DEPS/apt
    local options=(-qq -o "Dir::State::lists=$state/lists" -o "Dir::Cache=$state" -o Debug::NoLocking=1
        -o "Dir::Cache::archives=$state/archives" -o APT::Sandbox::User="$(id -un)")
    mkdir -p "$state/lists/partial" "$state/archives/partial"
    [ -n "$(find "$state" -maxdepth 1 -name updated -mmin -720)" ] ||
        { apt-get "${options[@]}" update >&2 && touch "$state/updated"; }
    apt-get "${options[@]}" "$@"
}

# Points each link at the unpacked file where there is one, and at the system's otherwise.
repair_links() {
    local link target
    while IFS= read -r -d '' link; do
        target=$(readlink "$link")
        if [[ $target == /* ]]; then
            [ ! -e "$UNPACKED$target" ] || ln -sfn "$UNPACKED$target" "$link"
        elif [ ! -e "$link" ]; then
            target=$(realpath -m "$link")
            target=${target#"$UNPACKED"}
            [ ! -e "$target" ] || ln -sfn "$target" "$link"
        fi
    done < <(find "$UNPACKED" -type l -print0)
}

# Linker scripts and pkg-config files name the places where their package would have been installed.
repair_paths() {
    local libraries=$UNPACKED/usr/lib/x86_64-linux-gnu file
    for file in "$libraries"/{libc.so,libm.so,libm.a}; do
        [ ! -f "$file" ] || sed -i "s|\([( ]\)\(/usr/lib/[^ ]*\.a\)|\1$UNPACKED\2|g" "$file"
    done
    find "$UNPACKED" -name '*.pc' -type f -exec sed -i "s|=/usr\b|=$UNPACKED/usr|" {} +
}

# The unpacked headers must come after the compiler's own, which no environment variable can arrange.
wrap_compilers() {
    local name real flags="-idirafter '$UNPACKED/usr/include' -idirafter '$UNPACKED/usr/include/x86_64-linux-gnu'"
    # So that what is built also runs outside these scripts, and as a recorder, which gets no LD_ variable.
    flags+=" '-Wl,--disable-new-dtags,-rpath,$UNPACKED/usr/lib/x86_64-linux-gnu:$UNPACKED/lib/x86_64-linux-gnu:$UNPACKED/usr/lib'"
    mkdir -p "$UNPACKED/wrappers"
    for name in gcc g++ cc:gcc c++:g++ clang clang++; do
        real=$(PATH=$UNPACKED/usr/bin:/usr/bin command -v "${name#*:}") || continue
        [[ $name != clang ]] || flags+=" -Qunused-arguments"
        [[ $name != clang || ! -d $UNPACKED/usr/include/c++ ]] || flags+=" --gcc-toolchain='$UNPACKED/usr'"
        printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$real" "$flags" >"$UNPACKED/wrappers/${name%:*}"
        chmod +x "$UNPACKED/wrappers/${name%:*}"
    done
}

unpack_packages() {
    local package
    private_apt install --download-only --yes --no-install-recommends "$@" >&2 || return
    mkdir -p "$UNPACKED/unpacked"
    for package in "$TICKWISE_DEPS"/apt/archives/*.deb; do
        [ ! -e "$UNPACKED/unpacked/${package##*/}" ] || continue
        dpkg -x "$package" "$UNPACKED" || return
        touch "$UNPACKED/unpacked/${package##*/}" "$UNPACKED/unpacked/$(dpkg-deb -f "$package" Package)"
    done
    repair_links
    repair_paths
    wrap_compilers
}

use_unpacked_packages() {
    [ -d "$UNPACKED" ] && [[ :$PATH: != *":$UNPACKED/usr/bin:"* ]] || return 0
    local libraries=$UNPACKED/usr/lib/x86_64-linux-gnu
    export PATH=$UNPACKED/wrappers:$UNPACKED/usr/bin:$PATH
    export LD_LIBRARY_PATH=$libraries:$UNPACKED/lib/x86_64-linux-gnu:$UNPACKED/usr/lib
    export LIBRARY_PATH=$libraries
    PERL5LIB=$(printf "%s:" "$UNPACKED"/usr/share/perl5 "$UNPACKED"/usr/share/perl/* "$libraries"/perl/*)
    export PERL5LIB
    export CMAKE_PREFIX_PATH=$UNPACKED/usr
    export PKG_CONFIG_PATH=$libraries/pkgconfig:$UNPACKED/usr/share/pkgconfig
}

install_packages() {
    local elevate=()
    [ "$(id -u)" = 0 ] || elevate=(sudo)
    "${elevate[@]}" apt-get -qq update >&2 &&
        "${elevate[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get -qq install --yes --no-install-recommends "$@" >/dev/null
}

need_packages() {
    local package missing=()
    for package; do
        [ -e "$UNPACKED/unpacked/$package" ] ||
            [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    if [ ${#missing[@]} -eq 0 ]; then
        :
    elif [ "$(id -u)" = 0 ] || sudo -n true 2>/dev/null; then
        say "Installing ${missing[*]}"
        exclusively install_packages "${missing[@]}"
    else
        say "Unpacking ${missing[*]} into $UNPACKED"
        exclusively unpack_packages "${missing[@]}"
    fi
    use_unpacked_packages
}

# need_package_lists NAME... installs what scripts/packages/NAME.txt lists.
need_package_lists() {
    local list packages=()
    for list; do
        mapfile -t -O "${#packages[@]}" packages < <(grep -v '^#' "$ROOT/scripts/packages/$list.txt" | grep .)
    done
    need_packages "${packages[@]}"
}

unpack_alone() {
    local folder=$1 package
    shift
    [ ! -d "$folder" ] || return 0
    say "Unpacking $*"
    rm -rf "$folder.part"
    mkdir -p "$folder.part" && cd "$folder.part" && private_apt download "$@" >&2 || return
    for package in ./*.deb; do
        dpkg -x "$package" . && rm "$package" || return
    done
    mv "$folder.part" "$folder"
}

# need_unpacked NAME PACKAGE... unpacks packages, without their dependencies, in
# $TICKWISE_DEPS/debian/NAME. This is for servers, which would start a service if installed.
need_unpacked() {
    exclusively unpack_alone "$TICKWISE_DEPS/debian/$1" "${@:2}"
}
