"""Writes a stripped ELF file of the Bedrock server's shape: synthetic.py FILE.

It has 260 MB, 500,000 functions, 4.5 million calls, 300,000 strings, 40,000 classes and 1.2 million
relocations. It cannot run. Calls go to random functions, which is harder on caches than real code is.
"""

import random
import struct
import sys
from itertools import accumulate
from pathlib import Path

FUNCTIONS, STRINGS, CLASSES, SLOTS = 500_000, 300_000, 40_000, 26
FAMILY = 20  # classes that share a base
PLAIN = bytes.fromhex("488b4308 4889df 4883c010 8b5424 08 4839d0 0f8403000000 4c89e6 f30f104b14 31d2")
PROLOGUE, EPILOGUE = bytes.fromhex("534889fb"), bytes.fromhex("5bc3")
BLOCK = len(PLAIN) + 5
RELATIVE, SYMBOLIC = 8, 1
PAGE = 4096

Section = tuple[str, int, int, int, bytes]  # name, type, flags, address, contents


def after(address: int, contents: bytes | bytearray) -> int:
    return (address + len(contents)) // PAGE * PAGE + PAGE


def make_code(starts: list[int], blocks: list[int], strings: list[int]) -> bytes:
    code = bytearray()
    for number, count in enumerate(blocks):
        text = strings[number if number < STRINGS else number % 1000]
        code += PROLOGUE + b"\x48\x8d\x35" + struct.pack("<i", text - starts[number] - len(PROLOGUE) - 7)
        for _ in range(count):
            target = starts[int(random.random() ** 3 * FUNCTIONS)]
            code += PLAIN + b"\xe8" + struct.pack("<i", target - starts[0] - len(code) - BLOCK)
        code += EPILOGUE
        code += b"\xcc" * (-len(code) % 16)
    return bytes(code)


def make_classes(address: int, names: list[int], starts: list[int]) -> tuple[bytes, bytes]:
    """Each class is a type_info and a vtable; it inherits most slots from the first of its family."""
    size = 8 * (3 + 2 + SLOTS)
    relocations = bytearray()
    for number in range(CLASSES):
        at, base = address + number * size, number - number % FAMILY
        relocations += struct.pack("<QIIq", at, SYMBOLIC, 1 if number == base else 2, 16)
        pointers = [(at + 8, names[number]), (at + 32, at)]
        if number != base:
            pointers.append((at + 16, address + base * size))
        for slot in range(SLOTS):
            shared = FUNCTIONS - 1 - (base // FAMILY * SLOTS + slot)
            pointers.append((at + 40 + slot * 8, starts[200_000 + number * 5 + slot if slot < 5 else shared]))
        relocations += b"".join(struct.pack("<QIIq", slot, RELATIVE, 0, value) for slot, value in pointers)
    return bytes(CLASSES * size), bytes(relocations)


def make_unwind(address: int, starts: list[int]) -> bytes:
    """.eh_frame_hdr, followed by .eh_frame."""
    frames_at = address + 12 + 8 * FUNCTIONS
    table = bytearray(b"\x01\x1b\x03\x3b" + struct.pack("<iI", frames_at - address - 4, FUNCTIONS))
    frames = bytearray(bytes.fromhex("14000000 00000000 017a5200 01781001 1b0c0708 90010000"))
    for start, end in zip(starts, starts[1:], strict=False):
        at = frames_at + len(frames)
        table += struct.pack("<ii", start - address, at - address)
        frames += struct.pack("<IIiI", 28, len(frames) + 4, start - at - 8, end - start)
        frames += bytes.fromhex("00 410e108302").ljust(16, b"\0")
    return bytes(table + frames)


def make_sections() -> list[Section]:
    texts = [
        f"void Level{i // 9}::step{i}(int) const" if i % 8 == 0 else f"could not load the {i}"
        for i in range(STRINGS)
    ]
    texts += [f"{len(str(i)) + 5}Actor{i}" for i in range(CLASSES)]
    addresses = list(accumulate((len(text) + 1 for text in texts), initial=PAGE))
    rodata = "\0".join(texts).encode() + bytes(6_000_000)
    blocks = [1 + int(random.expovariate(1 / 8.5)) for _ in range(FUNCTIONS)]
    sizes = (-(-(len(PROLOGUE) + 7 + count * BLOCK + len(EPILOGUE)) // 16) * 16 for count in blocks)
    starts = list(accumulate(sizes, initial=after(PAGE, rodata)))
    code = make_code(starts, blocks, addresses)
    data_at = after(starts[0], code)
    data, relocations = make_classes(data_at, addresses[STRINGS:], starts)
    unwind_at = after(data_at, data)
    first = b"\0_ZTVN10__cxxabiv117__class_type_infoE\0"
    return [
        (".eh_frame_hdr", 1, 2, unwind_at, make_unwind(unwind_at, starts)),
        (".dynstr", 3, 0, 0, first + b"_ZTVN10__cxxabiv120__si_class_type_infoE\0"),
        (".dynsym", 11, 0, 0, b"".join(struct.pack("<I20x", name) for name in [0, 1, len(first)])),
        (".rodata", 1, 2, PAGE, rodata),
        (".text", 1, 6, starts[0], code),
        (".data.rel.ro", 1, 3, data_at, data),
        (".rela.dyn", 4, 0, 0, relocations),
    ]


def write(path: Path, sections: list[Section]) -> None:
    names = b"\0".join(name.encode() for name in ["", *(section[0] for section in sections), ".shstrtab", ""])
    headers = bytearray(64)
    with path.open("wb") as file:
        file.seek(PAGE)
        for name, kind, flags, address, contents in [*sections, (".shstrtab", 3, 0, 0, names)]:
            position = names.index(name.encode() + b"\0")
            link = 2 if name == ".dynsym" else 0
            headers += struct.pack(
                "<IIQQQQIIQQ", position, kind, flags, address, file.tell(), len(contents), link, 0, 8, 0
            )
            file.write(contents + bytes(-len(contents) % 8))
        headers_at, count = file.tell(), len(headers) // 64
        file.write(headers)
        file.seek(0)
        file.write(b"\x7fELF\x02\x01\x01".ljust(16, b"\0"))
        file.write(
            struct.pack("<HHIQQQIHHHHHH", 3, 62, 1, 0, 64, headers_at, 0, 64, 56, 1, 64, count, count - 1)
        )
        file.write(struct.pack("<IIQQQQQQ", 0x6474E550, 4, PAGE, sections[0][3], 0, 0, 0, 4))


if __name__ == "__main__":
    random.seed(1)
    write(Path(sys.argv[1]), make_sections())
