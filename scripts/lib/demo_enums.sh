# shellcheck shell=bash
# The demo's Java part: one program's allocation without and with the enum optimizer.

# shellcheck source=scripts/lib/java.sh
source "$ROOT/scripts/lib/java.sh"

demo_enums() {
    need_jdks 17
    local jdk=$TICKWISE_DEPS/conda/jdk17/bin folder=$ROOT/build/demo/enums
    "$jdk/javac" -d "$folder" "$ROOT/examples/enums/BlockUpdates.java"
    printf '\n== Which calls of Enum.values() need no copy?\n$ tickwise enums scan *.class\n\n'
    (cd "$folder" && "$ROOT/build/bin/tickwise" enums scan ./*.class)
    printf '\n== What does examples/enums/BlockUpdates.java allocate, without and with the agent?\n\n'
    printf 'java:             '
    "$jdk/java" -cp "$folder" BlockUpdates
    printf 'java -agentpath:  '
    "$jdk/java" "-agentpath:$ROOT/build/lib/libtickwise_enums.so" -cp "$folder" BlockUpdates
}
