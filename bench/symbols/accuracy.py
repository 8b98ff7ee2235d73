"""Strips real programs, profiles real work, and compares the recovered names with the true symbols.

Usage: accuracy.py BUILD CONDA_PREFIX [PROGRAM...]. With VERBOSE set it lists what it got wrong or missed.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
LABEL = re.compile(r"0x([0-9a-f]+)(?: \[([a-z ]+)(\??): (.*)\])?")
NOISE = re.compile(r"\(anonymous namespace\)::|\[abi:\w+\]|__cxx11::|__1::|(non-)?virtual thunk to ")
VERBOSE = "VERBOSE" in os.environ


@dataclass(frozen=True)
class Frame:
    address: int
    evidence: str | None
    is_firm: bool
    text: str


def parse_frame(name: str) -> Frame | None:
    match = LABEL.match(name)
    return Frame(int(match[1], 16), match[2], match[3] == "", match[4] or "") if match else None


def cmake_work(folder: Path) -> list[str]:
    """Generates the build of 600 libraries that depend on each other."""
    lines = ["cmake_minimum_required(VERSION 3.22)", "project(large CXX)", "include(GenerateExportHeader)"]
    for i in range(600):
        (folder / f"s{i}.cpp").touch()
        lines += [
            f"add_library(l{i} STATIC s{i}.cpp)",
            f"target_include_directories(l{i} PUBLIC $<BUILD_INTERFACE:${{CMAKE_SOURCE_DIR}}/i{i}>)",
            f"target_link_libraries(l{i} PUBLIC {' '.join(f'l{j}' for j in {i // 2, i * 2 // 3} - {i})})",
            f"generate_export_header(l{i})",
        ]
    (folder / "CMakeLists.txt").write_text("\n".join(lines))
    arguments = ["-S", str(folder), "-B", str(folder / "out"), "-G", "Ninja"]
    # The first run spawns compilers, which are not the program under test.
    subprocess.run([folder / "bin/cmake", *arguments], check=True, capture_output=True)
    return arguments


def doxygen_work(folder: Path) -> list[str]:
    """Documents this project."""
    settings = f"INPUT={CHECKOUT}/src\nRECURSIVE=YES\nEXTRACT_ALL=YES\nEXTRACT_STATIC=YES\nSOURCE_BROWSER=YES"
    (folder / "Doxyfile").write_text(f"{settings}\nHAVE_DOT=NO\nOUTPUT_DIRECTORY={folder}/out\n")
    return [str(folder / "Doxyfile")]


def cppcheck_work(folder: Path) -> list[str]:
    """Checks a part of this project."""
    return ["--quiet", "--enable=all", f"--output-file={folder}/out", f"{CHECKOUT}/src/probe"]


WORK = {"cmake": cmake_work, "doxygen": doxygen_work, "cppcheck": cppcheck_work}


def true_names(binary: Path) -> dict[int, list[str]]:
    names = defaultdict(list)
    for line in subprocess.check_output(["nm", "-C", "--defined-only", binary], text=True).splitlines():
        address, kind, name = line.split(" ", 2)
        if kind in "tTW":
            names[int(address, 16)].append(NOISE.sub("", name))
    return names


def without_templates(name: str) -> str:
    name = re.sub(r"operator[<>=-]+", "operator", name)
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    return name


def is_right(frame: Frame, truth: str) -> bool:
    """Whether the label names the true function, or else its class: not a base or a derived one."""
    text = without_templates(frame.text.removeprefix("to "))
    if text.startswith("lambda in "):
        owner = re.escape(text.removeprefix("lambda in ")).replace("::", "(<.*>)?::")
        return re.search(rf"\b{owner}(<.*>)?(\(.*\))?( const)?::(\{{lambda|\$_)", truth) is not None
    function = re.sub(r"\([^()]*\)[^()]*$", "", without_templates(truth).split(" [clone")[0])
    scope = text.removeprefix("a member of ") if " member " in text else text.rpartition("::")[0]
    found = function.rpartition("::")[0] if scope else function
    return (" " + found).endswith(" " + (scope or text))


def precision(frames: set[Frame], truth: dict[int, list[str]]) -> str:
    firm = [frame for frame in frames if frame.is_firm and frame.address in truth]
    wrong = [frame for frame in firm if not any(is_right(frame, name) for name in truth[frame.address])]
    for frame in wrong if VERBOSE else []:
        print(
            f"    wrong: {frame.address:x} {frame.evidence}: {frame.text} is {truth[frame.address][0][:150]}"
        )
    return f"{1 - len(wrong) / len(firm):.1%} of {len(firm)}"


def profile(build: Path, program: Path, arguments: list[str]) -> list[tuple[list[str], float]]:
    folder = program.parents[1]
    tickwise, output = build / "bin/tickwise", folder / "out.sparkprofile"
    options = ["--interval", "1", "--ignore-sleeping", "--data-dir", str(folder), "-o", str(output)]
    subprocess.run([tickwise, "run", *options, "--", program, *arguments], check=True, capture_output=True)
    folded = subprocess.check_output([tickwise, "report", output, "--format", "folded"], text=True)
    rows = (line.rpartition(" ") for line in folded.splitlines())
    return [(stack.split(";"), float(weight)) for stack, _, weight in rows]


def report_coverage(name: str, stacks: list[tuple[list[str], float]], truth: dict[int, list[str]]) -> None:
    def own_frame(text: str) -> Frame | None:
        return parse_frame(text.removeprefix(name + ".")) if text.startswith(name + ".") else None

    self_time: defaultdict[Frame, float] = defaultdict(float)
    near = 0.0
    sampled = set()
    for stack, weight in stacks:
        frames = [own_frame(text) for text in stack]
        sampled |= {frame for frame in frames if frame}
        if frames[-1]:
            self_time[frames[-1]] += weight
            near += weight * any(frame and frame.evidence for frame in frames[-3:])
    total = sum(self_time.values())
    shares: defaultdict[str, float] = defaultdict(float)
    for frame, weight in self_time.items():
        if frame.evidence:
            shares[frame.evidence + ("" if frame.is_firm else "?")] += weight / total
    firm = sum(share for evidence, share in shares.items() if not evidence.endswith("?"))
    print(f"  firm labels that are right, sampled functions: {precision(sampled, truth)} (target 95%)")
    print(f"  self time labelled: {sum(shares.values()):.1%} (target 60%), firmly {firm:.1%}")
    print("   ", ", ".join(f"{evidence} {share:.1%}" for evidence, share in Counter(shares).most_common()))
    print(f"  labelled itself or within two callers: {near / total:.1%} (target 90%)")
    for frame, weight in Counter(self_time).most_common(40) if VERBOSE else []:
        print(f"    {weight / total:.1%} {frame.evidence}: {frame.text} is {truth[frame.address]!s:.99}")


def label_everything(build: Path, program: Path, truth: dict[int, list[str]]) -> set[Frame]:
    addresses = "".join(f"{address:x}\n" for address in truth)
    output = subprocess.check_output([build / "tests/name_addresses", program], input=addresses, text=True)
    return {frame for line in output.splitlines() if (frame := parse_frame(line.split("\t")[2]))}


def measure(build: Path, prefix: Path, name: str, folder: Path) -> None:
    program = folder / "bin" / name
    program.parent.mkdir()
    for shared in ["lib", "share"]:
        (folder / shared).symlink_to(prefix / shared)
    subprocess.run(["strip", "-o", program, prefix / "bin" / name], check=True)
    truth = true_names(prefix / "bin" / name)
    print(f"{name} ({'the rules were tuned on it' if name == 'cmake' else 'held out'})")
    report_coverage(name, profile(build, program, WORK[name](folder)), truth)
    everything = label_everything(build, program, truth)
    print(f"  firm labels that are right, all {len(truth)} functions: {precision(everything, truth)}")


if __name__ == "__main__":
    for wanted in sys.argv[3:] or WORK:
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), wanted, Path(scratch))
