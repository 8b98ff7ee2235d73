#!/usr/bin/env bash
# build_for_windows.sh FOLDER [COMPILER_OPTION...] writes game.exe, game.pdb and game.map, with
# Microsoft's C++ ABI.
set -euo pipefail
source=$(realpath "$(dirname "$0")/game.cpp")
cd "$1"
printf 'LIBRARY kernel32.dll\nEXPORTS\nSleep\n' >kernel32.def
lld-link /def:kernel32.def /machine:x64 /out:kernel32.lib
clang++ --target=x86_64-pc-windows-msvc -O2 -g -gcodeview -fno-exceptions "${@:2}" -c "$source" -o game.obj
lld-link game.obj kernel32.lib /entry:main /subsystem:console /nodefaultlib /debug /opt:icf /out:game.exe /map:game.map
