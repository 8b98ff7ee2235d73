import shutil
import struct

import pytest

pytestmark = pytest.mark.sanitized


def test_a_matching_pdb_gives_names(namer, windows_game):
    game = windows_game
    answers = namer(game.full, game["?tick@Level"] + 9, game["?overloaded@@YAHPEBD"] + 2, game["?run@"])
    assert answers[0][:4] == (game["?tick@Level"], "game", "world::Level::tick", "(int)")
    assert answers[1][2:4] == ("overloaded", "(char const*, double)")
    # A function that is local to its file has no public name, and clang's other name for it has a path.
    assert answers[2].name.startswith("TaskFor<`lambda at game.cpp:")


@pytest.mark.parametrize("pdb", ["other", "cut short", "absent"])
def test_without_its_pdb_a_module_has_exports_and_addresses(
    namer, windows_game, other_windows_game, tmp_path, pdb
):
    game = windows_game
    shutil.copy(game.full, tmp_path)
    if pdb != "absent":
        contents = other_windows_game.pdb.read_bytes() if pdb == "other" else game.pdb.read_bytes()[:20000]
        (tmp_path / "game.pdb").write_bytes(contents)
    answers = namer(tmp_path / "game.exe", game["exported_function"] + 9, game["main"] + 9, game["Sleep"])
    assert [answer.name for answer in answers] == ["exported_function", hex(game["main"]), "Sleep@import"]


def test_leaves_without_exception_data_are_told_apart(namer, windows_game):
    starts = sorted(set(windows_game.addresses.values()))
    answers = namer(windows_game.stripped, *range(starts[0], starts[-1] + 1))
    found = {
        answer.function for address, answer in enumerate(answers, starts[0]) if answer.function != address
    }
    assert found <= set(starts)
    assert [answers[start - starts[0]].function for start in starts] == starts
    assert len(found) >= len(starts) - 2  # one is a single byte, and only the first of the last is asked for


def test_a_chained_part_belongs_to_its_function(namer, windows_game, tmp_path):
    """Microsoft's compiler splits functions so; clang does not, so this makes one entry point at another."""
    image = bytearray(windows_game.stripped.read_bytes())
    _, address, _, offset = struct.unpack_from("<4I", image, image.index(b".pdata\0") + 8)
    first, _, _, second = struct.unpack_from("<4I", image, offset)
    struct.pack_into("<I", image, offset + 20, address + 1)
    (tmp_path / "game.exe").write_bytes(image)
    assert namer(tmp_path / "game.exe", second + 1)[0].function == first
