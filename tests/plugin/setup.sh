# shellcheck shell=bash
# Endstone itself, under the oldest and the newest Python that the plugin serves.

need_packages bubblewrap openssl

# shellcheck source=scripts/lib/endstone.sh
source "$ROOT/scripts/lib/endstone.sh"
need_endstone 3.10 endstone==0.11.6
need_endstone 3.14 endstone==0.11.14 endstone-papi==0.2.0

# shellcheck source=scripts/lib/package_wheel.sh
source "$ROOT/scripts/lib/package_wheel.sh"
need_wheel_tools
