import json

import pytest
from playwright.sync_api import expect
from report.profiles import make_large_profile, make_profile

STACKS = {
    "main;game.tick;game.mobs": [300, 300, 300],
    "main;game.tick;game.mobs;game.rare": [0.1, 0, 0],
    "main;game.tick;shop.Shop.scan;libc.so.6.read": [0, 1200, 0],
    "main;game.tick;game.tick;game.light": [100, 100, 100],
}


@pytest.fixture
def show(page, output, save, tmp_path):
    """Opens the page for one profile or two, and checks at the end that it asked for nothing else."""
    path = tmp_path / "report.html"
    requests, errors = set(), []
    page.on("request", lambda request: requests.add(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))

    def run(*profiles):
        output("report" if len(profiles) == 1 else "diff", *map(save, profiles), "-o", path)
        page.goto(path.as_uri())
        expect(page.locator("#details")).to_contain_text("all threads", timeout=30_000)

    yield run
    assert (requests, errors) == ({path.as_uri()}, [])


@pytest.fixture
def server():
    profile = make_profile(STACKS, ticks=3600, seconds=180)
    longest = [10] * 90 + [900] + [10] * 89
    profile.metadata.extra_platform_metadata["ticks"] = json.dumps({"period_ms": 1000, "longest_ms": longest})
    profile.class_sources["shop.Shop"] = "Shop"
    return profile


def rows(page, table):
    return [row.split("\t") for row in page.locator(f"#{table} tbody tr").all_inner_texts()]


def frame(page, name):
    return page.locator(f'#flame g[name="{name}"] rect')


def expect_width(page, name, share):
    whole = page.locator("#flame").evaluate("element => element.clientWidth")
    expect(frame(page, name)).to_be_visible()
    assert float(frame(page, name).get_attribute("width")) == pytest.approx(share * whole, abs=1)


def test_tables_and_flame_graph(page, show, server):
    show(server)
    assert page.title() == "Time profile of example, 180 s, 3600 ticks"
    assert rows(page, "plugins") == [["50.0%", "1.20 s", "333 us", "Shop"]]
    assert rows(page, "functions")[:2] == [
        ["50.0%", "1.20 s", "333 us", "50.0%", "libc.so.6.read"],
        ["37.5%", "900 ms", "250 us", "37.5%", "game.mobs"],
    ]
    page.locator("#functions").get_by_text("Total").click()
    assert ["0.0%", "0", "0", "100.0%", "game.tick"] in rows(page, "functions")[:2]
    expect_width(page, "game.mobs", 0.375)
    assert {"mobs", "Shop.scan", "read"} < set(page.locator("#flame div div").all_text_contents())
    frame(page, "shop.Shop.scan").hover()
    expect(page.locator("#details")).to_contain_text("50.0%, 1.20 s, 333 us per tick; self 0.0%; plugin Shop")


def test_zoom_brings_out_frames_that_were_too_narrow(page, show):
    show(make_profile({"main;a.big": 10_000, "main;a.small": 99, "main;a.small;a.tiny": 1}))
    expect(frame(page, "a.tiny")).to_have_count(0)
    frame(page, "a.small").click()
    expect_width(page, "a.tiny", 0.01)
    expect(frame(page, "a.big")).to_have_count(0)
    page.get_by_text("Zoom out").click()
    expect_width(page, "a.big", 0.99)


@pytest.mark.parametrize(
    ("text", "matches", "names"),
    [
        ("GAME.T", "100.0%, 2.40 s", []),
        ("rare", "0.0%, 100 us", ["game.rare"]),
        ("(.*", "0.0%, 0,", []),
    ],
)
def test_search_counts_recursion_once_and_finds_what_is_not_drawn(page, show, server, text, matches, names):
    show(server)
    page.get_by_label("Search").fill(text)
    expect(page.locator("#matches")).to_contain_text(f"Matches: {matches}")
    assert [row[-1] for row in rows(page, "functions")] == names


def test_a_plugins_name_marks_its_frames(page, show, server):
    show(server)
    page.locator("#plugins").get_by_text("Shop").click()
    expect(page.locator("#matches")).to_contain_text("50.0%")
    assert frame(page, "shop.Shop.scan").get_attribute("fill") != frame(page, "game.mobs").get_attribute(
        "fill"
    )


def test_the_timeline_selects_windows(page, show, server):
    show(server)
    spike = page.locator("#timeline .lag").bounding_box()
    x, y = spike["x"], spike["y"] + 20
    page.mouse.click(x, y)
    expect(page.locator("#range")).to_have_text("Showing 1:00 to 2:00.")
    assert rows(page, "plugins") == [["75.0%", "1.20 s", "1.00 ms", "Shop"]]
    expect_width(page, "shop.Shop.scan", 0.75)

    page.mouse.move(x + 500, y)
    page.mouse.down()
    page.mouse.move(x, y)
    page.mouse.up()
    expect(page.locator("#range")).to_have_text("Showing 1:00 to 3:00.")
    assert rows(page, "plugins")[0][0] == "60.0%"
    page.get_by_text("Whole profile").click()
    assert rows(page, "plugins")[0][0] == "50.0%"


def test_a_profile_without_ticks_has_a_timeline_of_its_weights(page, show):
    show(make_profile(STACKS, mode="allocations", seconds=180))
    expect(page.locator("#timeline-title")).to_have_text("Memory per second")
    heights = [float(bar.get_attribute("height")) for bar in page.locator("#timeline .fine").all()]
    assert heights == pytest.approx([heights[0], 4 * heights[0], heights[0]], rel=0.01)


def test_names_stay_text(page, show):
    evil = "</script><!--<img src=x onerror=alert(1)>\"'&amp; é"
    profile = make_profile({(evil, (evil, "constructor")): 1}, notes=[evil], counts={evil: 1})
    profile.metadata.comment = profile.metadata.platform_metadata.name = evil
    profile.class_sources[evil] = evil
    show(profile)
    for place in ("title", "remarks", "counts", "plugins", "functions", "flame"):
        expect(page.locator(f"#{place}")).to_contain_text(evil)
    page.locator("#flame g").last.locator("rect").hover()
    expect(page.locator("#details")).to_contain_text(f"plugin {evil}")
    assert page.locator("img").count() == 0


def test_an_empty_profile_says_so(page, show):
    show(make_profile({}))
    expect(page.locator("#remarks")).to_contain_text("holds no samples")


def test_200000_nodes_stay_usable(page, show, report):
    profile = make_large_profile(200_000, windows=5)
    show(profile)
    hottest = report(profile).partition("total  function\n")[2].splitlines()[0].split()
    assert " ".join(rows(page, "functions")[0]).split() == hottest
    assert 500 < page.locator("#flame g").count() <= 5001
    page.locator("#functions tbody button").first.click()
    expect(page.locator("#matches")).to_contain_text(f"Matches: {hottest[-2]}")


def test_the_differential_flame_graph(page, show):
    before = make_profile({"main;a.same": 200, "main;a.gone": 200}, ticks=200)
    after = make_profile({"main;a.same": 400, "main;a.new": 1200}, ticks=400)
    show(before, after)
    assert page.title() == "Time per tick grew from 2.00 ms to 4.00 ms (+100.0%)."
    assert rows(page, "functions") == [
        ["+3.00 ms", "0", "3.00 ms", "+3.00 ms", "a.new"],
        ["-1.00 ms", "1.00 ms", "0", "-1.00 ms", "a.gone"],
    ]

    def redness(name):
        red, _, blue = json.loads("[" + frame(page, name).get_attribute("fill")[4:-1] + "]")
        return round((red - blue) / 150)

    expect_width(page, "a.new", 0.75)
    assert (redness("a.new"), redness("a.same")) == (1, 0)
    page.get_by_label("Widths").select_option("before")
    expect_width(page, "a.gone", 0.5)
    assert redness("a.gone") == -1


def test_rounding_is_no_change(page, show):
    sides = ({"main;a.cache": 1_000_003, "main;a.cache;a.leak": held} for held in (20_000_001, 80_000_001))
    show(*(make_profile(stacks, mode="leaks") for stacks in sides))
    assert [row[-1] for row in rows(page, "functions")] == ["a.leak"]
