"""Drives the stand-in for an Endstone server, which is in tests/endstone/standin/."""

import json
import os
import re
import shutil
import subprocess
import threading
import time
from pathlib import Path

import pytest
from support.spark import Profile
from support.waiting import PATIENCE, wait_until

CHECKOUT = Path(__file__).resolve().parents[2]
PYTHON = "3.14"


def plain(text):
    return re.sub("§.", "", text).removeprefix("[⚡] ")


def install_from_build(site, build):
    """Installs the plugin as `pip install` would, but with the probe and recorder of this build."""
    source, package = CHECKOUT / "hosts/endstone", site / "endstone_spark"
    shutil.copytree(source / "endstone_spark", package)
    for folder, file in [("bin", build / "bin/tickwise"), ("probe", build / "lib/libtickwise.so")]:
        (package / "native" / folder).mkdir(parents=True)
        (package / "native" / folder / file.name).symlink_to(file)
    info = site / "endstone_spark-0.dist-info"
    info.mkdir()
    shutil.copy(source / "entry_points.txt", info)
    (info / "METADATA").write_text((source / "METADATA").read_text().replace("@VERSION@", "0"))


def environment_for(folder, build, python):
    """As Endstone's launcher leaves it: its allocator preloaded, and no useful PATH."""
    dependencies = Path(os.environ["TICKWISE_DEPS"])
    home, site = dependencies / f"conda/python{python}", dependencies / f"endstone/{python}"
    modules = os.pathsep.join(map(str, [CHECKOUT / "tests/endstone/standin", site, folder / "site"]))
    return {
        **{key: value for key, value in os.environ.items() if key.endswith(("_proxy", "SAN_OPTIONS"))},
        "PATH": modules,
        "PYTHONPATH": modules,
        "PYTHONHOME": str(home),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PIP_NO_INDEX": "1",
        "PIP_ROOT_USER_ACTION": "ignore",
        "LD_LIBRARY_PATH": str(home / "lib"),
        "LD_PRELOAD": " ".join(map(str, site.glob("endstone/libmimalloc.so"))),
        "STANDIN_SHOPS": str(next(build.glob("tests/endstone_shops-*.so"))),
        # The recorder has no standard error.
        "ASAN_OPTIONS": f"log_path='{folder}/sanitizer'",
        "UBSAN_OPTIONS": f"log_path='{folder}/sanitizer'",
    }


class Host:
    """A running stand-in. `config` is the text of config.toml, or None for no file."""

    def __init__(self, folder, build, config, wheel=None, python=PYTHON, variables=None, jail=()):
        self.folder, self.build, self.data = folder, build, folder / "plugins/spark"
        self.data.mkdir(parents=True, exist_ok=True)
        if config is not None:
            self.configure(config)
        if wheel:
            shutil.copy(wheel, folder / "plugins")
        elif not (folder / "site").exists():
            install_from_build(folder / "site", build)
        environment = environment_for(folder, build, python) | (variables or {})
        library = f"{environment['LD_LIBRARY_PATH']}/libpython{python}.so"
        self.lines, self.answers, self.seen = [], [], {}
        self.process = subprocess.Popen(
            [*jail, build / "tests/standin_host", library],
            cwd=folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()
        self.pid = self.ask("os.getpid()")

    def read(self):
        for line in open(self.process.stdout.fileno(), "rb", closefd=False):  # noqa: SIM115
            to, text = json.loads(line)
            self.answers.append([text]) if to is None else self.lines.append((to, text))

    def configure(self, config):
        (self.data / "config.toml").write_bytes(config if isinstance(config, bytes) else config.encode())

    def type(self, *lines):
        self.process.stdin.write("".join(f"{line}\n" for line in lines).encode())

    def ask(self, expression):
        """Its value in standin.py, once all that was typed before is done."""
        self.type(f"answer({expression})")
        wait_until(lambda: self.answers or self.process.poll() is not None)
        return self.answers.pop()[0]

    def heard(self, by="Server"):
        """What has been said to them since this was last asked, without colours."""
        start, self.seen[by] = self.seen.get(by, 0), len(self.lines)
        return "".join(plain(text) + "\n" for to, text in self.lines[start : self.seen[by]] if to == by)

    def expect(self, pattern, by="Server"):
        """Reads on until the pattern has come, and returns all that was read."""
        text, deadline = "", time.monotonic() + PATIENCE
        while not re.search(pattern, text := text + self.heard(by)):
            assert time.monotonic() < deadline, f"no {pattern!r} in {text!r}"
            time.sleep(0.02)
        return text

    def send(self, words, by="Server"):
        self.type(f"command({by!r}, {f'/spark {words}'.strip()!a})")

    def spark(self, words, by="Server", until=""):
        """Types a command and returns its replies. Commands run in order, so another marks their end."""
        mark = "No player named 'end-mark' is online.\n"
        self.send(words, by)
        self.send("ping --player end-mark")
        text = self.expect(mark).replace(mark, "")
        text = text if by == "Server" else self.heard(by)
        return text if re.search(until, text) else text + self.expect(until, by)

    def control(self, *words):
        command = [self.build / "bin/tickwise", "spark", str(self.pid), *words]
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)

    def files(self, kind="*"):
        return sorted(self.data.glob(f"profiles/{kind}-*.sparkprofile"))

    def stop_to_file(self, flags=""):
        return Profile(saved_in(self.spark(f"profiler stop --save-to-file {flags}")))

    def recorders(self):
        """The process ids of the recorders that have this server's data folder."""
        found = []
        for file in Path("/proc").glob("[0-9]*/cmdline"):
            try:
                if file.read_bytes().endswith(b"\0recorder\0" + bytes(self.data) + b"\0"):
                    found.append(int(file.parent.name))
            except OSError:
                continue
        return found

    def shut_down(self):
        """Returns the server's exit status, once its recorder has gone too."""
        self.process.stdin.close()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
        self.reader.join()
        self.process.stdout.close()
        wait_until(lambda: not self.recorders())
        assert not [report.read_text() for report in self.folder.glob("sanitizer.*")]
        return self.process.returncode


def saved_in(text):
    return Path(re.search(r"Saved the profile as (.*)", text)[1])


@pytest.fixture
def start_host(tmp_path, build, bytebin):
    """Starts hosts that upload to `bytebin`. `settings` are more lines for config.toml."""
    hosts = []

    def start(settings="", **options):
        options.setdefault("config", bytebin.config + settings)
        hosts.append(Host(tmp_path / "my sérver", build, **options))
        return hosts[-1]

    yield start
    for host in hosts:
        if not host.process.stdin.closed:
            assert host.shut_down() == 0


@pytest.fixture
def host(start_host):
    return start_host()
