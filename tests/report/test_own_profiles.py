"""The reports understand what the recorder writes."""

import re

import pytest


@pytest.fixture
def record(attempt, build, tmp_path):
    def run(seconds, *flags):
        path = tmp_path / f"{seconds}.sparkprofile"
        server = [build / "bin/example_server", str(seconds)]
        result = attempt("run", *flags, "--data-dir", tmp_path, "-o", path, "--", *server)
        assert result.returncode == 0, result.stderr
        return path

    return run


def test_ticks_and_counts_reach_the_report(output, record):
    text = output("report", record(1))
    assert re.match(r"Time profile of example_server, .* \d+ ticks\nThe longest tick took", text)
    assert "example_server.tick\n" in text
    assert re.search(r"^Samples: \d+", text, re.MULTILINE)


def test_a_diff_finds_the_examples_leak(output, record):
    text = output(
        "diff", *(record(seconds, "--alloc-live-only", "--interval", "16384") for seconds in (1, 2))
    )
    assert "Memory held grew" in text
    assert "example_server.remember_chat" in "".join(text.partition("\nGrew\n")[2].splitlines()[:3])
