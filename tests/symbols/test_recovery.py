import pytest
from symbols.programs import Elf, ask

pytestmark = pytest.mark.sanitized

# A function as nm shows it and as Microsoft's ABI begins its name, and its label.
EXPECTED = [
    (r"Zombie::tick\(\)", "?tick@Zombie", "vtable: Zombie::virtual0"),
    (r"Actor::save\(\)", "?save@Actor", "vtable: Actor::virtual1"),
    (r"Listener::hear\(\)", "?hear@Listener", "vtable: Listener::virtual0"),
    (r"Zombie::Zombie\(\)", "??0Zombie", "stores vtable: Zombie::Zombie or ~Zombie"),
    (r"TaskFor.*::run\(\)", "?run@", "lambda: lambda in world::Level::load"),
    (r"world::Level::tick.*", "?tick@Level", "string: world::Level::tick"),
    (r"only_zombies.*", "?only_zombies", "caller?: under Zombie::virtual0"),
    (r"Zombie::calm_down.*", "?calm_down", "same object?: a member of Zombie"),
    (r"clear.*", "?clear", "caller?: under Planner::virtual0"),  # it gets the result's place, not the object
    (r"hashes.*", "?hashes", "idiom?: uses hashing"),
    (r"has_a_scope_label.*", "?has_a_scope_label", 'string?: "Minecraft update"'),
    (r"has_a_source_file.*", "?has_a_source_file", "source file?: redstone.cpp"),
    (r"everyone_calls_this.*", "?everyone", None),
    (r"names_two_others.*", "?names_two_others", None),
    (r"has_secrets.*", "?has_secrets", None),
    (r"shares_a_name.*", "?shares_a_name", None),
]
LLD = ["clang++", "-fuse-ld=lld"]
BUILDS = {
    "gcc": ["g++"],
    "gcc, static runtime": ["g++", "-static-libstdc++"],
    "gcc, fixed address": ["g++", "-no-pie", "-fno-pic"],
    "clang": LLD,
    "clang, packed relocations": [*LLD, "-Wl,--pack-dyn-relocs=relr"],
    "clang, library": [*LLD, "-shared", "-fPIC", "-fvisibility=hidden"],
}


@pytest.mark.parametrize("command", BUILDS.values(), ids=BUILDS)
def test_elf_evidence(namer, tmp_path, command):
    game = Elf(tmp_path, *command)
    labels = [namer.label(game.stripped, game[function]) for function, _, _ in EXPECTED]
    assert labels == [label for _, _, label in EXPECTED]


def test_pe_evidence(namer, windows_game):
    labels = [namer.label(windows_game.stripped, windows_game[function]) for _, function, _ in EXPECTED]
    assert labels == [label for _, _, label in EXPECTED]


def test_functions_that_the_linker_folded_get_no_label(namer, windows_game, tmp_path):
    game = Elf(tmp_path, *LLD, "-ffunction-sections", "-Wl,--icf=all")
    assert namer.label(game.stripped, game[r"(Sheep|Cow)::tick\(\)"]) is None
    assert windows_game["?tick@Sheep"] == windows_game["?tick@Cow"]
    assert namer.label(windows_game.stripped, windows_game["?tick@Cow"]) is None


def test_evidence_from_the_standard_library(namer, tmp_path):
    game = Elf(tmp_path, "g++", source="library_game.cpp")
    destructor = min(address for name, address, _ in game.functions if name == "Entity::~Entity()")
    assert namer.label(game.stripped, destructor) == "vtable: Entity::~Entity"
    assert namer.label(game.stripped, game[".*_M_invoke.*"]) == "lambda: lambda in Scheduler::start"
    assert namer.label(game.stripped, game[r"Entity::tick\(int\)"]) == "vtable and string: Entity::tick"
    assert namer.label(game.stripped, game[r"Entity::tick.*cold\]"]) == "cold part: Entity::tick"


@pytest.mark.parametrize("linking", ["-fplt", "-fno-plt"])
def test_a_library_call_tells_the_kind_of_work(namer, tmp_path, linking):
    game = Elf(tmp_path, "g++", linking, source="library_game.cpp")
    assert namer.label(game.stripped, game[r"takes_a_lock\(.*\)"]) == "idiom?: uses a lock"


def test_a_sampled_caller_lends_its_name_until_there_is_another(namer, game):
    shared = game["everyone_calls_this.*"]
    with namer.session(game.stripped) as session:
        answer = ask(session, shared, game[r"world::Level::tick.*"])
        assert answer.name == f"{shared:#x} [sampled caller?: under world::Level::tick]"
        assert ask(session, shared, game[r"Zombie::tick\(\)"]).name == hex(shared)


def test_the_index_of_a_large_file_is_cached_by_hash(namer, game, other_game, tmp_path):
    cache, binary = tmp_path / "cache", tmp_path / "game"

    def label(program):
        binary.write_bytes(program.stripped.read_bytes() + bytes(8 << 20))
        return namer.label(binary, program[r"Zombie::tick\(\)"], CACHE_FOLDER=str(cache))

    assert label(game) == "vtable: Zombie::virtual0"
    (index,) = cache.iterdir()
    sound, written = index.read_bytes(), index.stat().st_mtime_ns
    assert label(game) == "vtable: Zombie::virtual0"
    assert index.stat().st_mtime_ns == written
    for damaged in [sound[:100], sound[:-40] + bytes(40)]:
        index.write_bytes(damaged)
        assert label(game) == "vtable: Zombie::virtual0"
        assert index.read_bytes() == sound
    for number in range(7):
        (cache / f"{number}.names-index").touch()
    assert label(other_game) == "vtable: Zombie::virtual0"
    assert len(list(cache.iterdir())) == 8
