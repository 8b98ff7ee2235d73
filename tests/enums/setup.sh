# shellcheck shell=bash
# shellcheck source=scripts/lib/package_mod.sh
source "$ROOT/scripts/lib/package_mod.sh"

need_jdks 8 17 21 25
need_jars "$ROOT"/tests/enums/jars/*.txt
package_mod "$ROOT/build/portable"
