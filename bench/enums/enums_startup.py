"""What the agent adds to a JVM's start, with no calls and with 300 enums."""

import statistics
import time
from pathlib import Path

from enums_common import AGENT, fresh_folder, run, tool, verdict

ENUMS = 300
ROUNDS = 40


def build_jar(folder: Path) -> Path:
    main = "public static void main(String[] x)"
    enums = "".join(f"enum E{n} {{ A, B, C }}\n" for n in range(ENUMS))
    users = "".join(
        f"class U{n} {{ static int f() {{ return E{n}.values().length; }} }}\n" for n in range(ENUMS)
    )
    direct = "".join(f"E{n}.values().length + " for n in range(ENUMS))
    spread = "".join(f"U{n}.f() + " for n in range(ENUMS))
    (folder / "All.java").write_text(
        f"""{enums}{users}
        class NoCalls {{ {main} {{ System.out.println(0); }} }}
        class OneCaller {{ {main} {{ System.out.println({direct}0); }} }}
        class ManyCallers {{ {main} {{ System.out.println({spread}0); }} }}
        class AllLinked {{ {main} {{ for (int i = 0; i < 200; i++) ManyCallers.main(x); }} }}"""
    )
    run(tool("javac", 17), "-d", folder / "classes", folder / "All.java")
    run(tool("jar", 17), "cf", folder / "start.jar", "-C", folder / "classes", ".")
    return folder / "start.jar"


def milliseconds(*command: object) -> float:
    start = time.perf_counter()
    run(*command)
    return 1000 * (time.perf_counter() - start)


def compare(jdk: int, jar: Path, name: str, rounds: int) -> tuple[float, float]:
    """The median time without the agent, and the median that it adds, from alternating runs."""
    java, program = tool("java", jdk), ["-cp", jar, name]
    pairs = [(milliseconds(java, *program), milliseconds(java, AGENT, *program)) for _ in range(rounds)]
    return statistics.median(a for a, _ in pairs), statistics.median(b - a for a, b in pairs)


def main() -> None:
    jar = build_jar(fresh_folder("startup"))
    for jdk in (17, 25):
        bare, added = compare(jdk, jar, "NoCalls", 3 * ROUNDS)
        print(f"JDK {jdk}, no calls: {bare:.1f} ms, {added / bare:+.1%} with the agent (target: 5%)", end=" ")
        print(verdict(added <= 0.05 * bare))
        for name, label, rounds in [
            ("OneCaller", "one caller", ROUNDS),
            ("ManyCallers", "a caller each", ROUNDS),
            ("AllLinked", "a caller each, all shared", ROUNDS // 2),
        ]:
            plain, added = compare(jdk, jar, name, rounds)
            print(f"  {ENUMS} enums, {label}: {plain:.1f} ms {added:+.1f} ms,", end=" ")
            print(f"{added / bare:.2f} bare starts (target: under 1) {verdict(added < bare)}")


main()
