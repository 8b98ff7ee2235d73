"""How many of JDK 17's calls the engine rewrites, and its speed beside ASM's."""

from collections import Counter

from enums_common import BUILD, HERE, class_path, fresh_folder, jars, jdk_classes, run, scan, tool, verdict

JASIONE_REWRITES = 245


def main() -> None:
    classes = jdk_classes(17)
    reasons = Counter(call["reason"] for call in scan(classes)["calls"] if call["method"] != "<clinit>")
    look_alikes, rewritten = reasons.pop("not-an-enum", 0), reasons.pop("only-read")
    print(f"JDK 17, outside <clinit>: {rewritten} of {rewritten + reasons.total()} calls rewritten", end=" ")
    print(f"(target: over {JASIONE_REWRITES}) {verdict(rewritten > JASIONE_REWRITES)}")
    print(f"  kept: {dict(reasons)}; look-alikes besides: {look_alikes}")

    paths = fresh_folder("engine") / "classes.txt"
    paths.write_text("\n".join(map(str, sorted(classes.rglob("*.class")))))
    ours = float(run(BUILD / "bench/bench_enum_engine", paths).stdout.split()[0])
    peer = run(tool("java", 17), "-cp", class_path(*jars("asm")), HERE / "java/AsmPeer.java", paths)
    asm = float(peer.stdout.split()[0])
    print(
        f"Per class: {ours:.0f} ns; warm ASM {asm:.0f} ns; {asm / ours:.1f} times as fast (target: 20)",
        end=" ",
    )
    print(verdict(asm >= 20 * ours))


main()
