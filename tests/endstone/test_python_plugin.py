import re

import pytest
from support.endstone import saved_in
from support.spark import Profile

SOURCE = """\
import time
from endstone.plugin import Plugin

class Quests(Plugin):
    api_version = "0.11"

    def work(self):
        self.{step}()

    def {step}(self):
        end = time.monotonic() + 0.4
        while time.monotonic() < end:
            pass
"""


def install_quests(site, step):
    for name, text in {
        "endstone_quests/__init__.py": SOURCE.format(step=step),
        "endstone_quests-2.dist-info/METADATA": "Metadata-Version: 2.1\nName: endstone-quests\nVersion: 2\n",
        "endstone_quests-2.dist-info/entry_points.txt": "[endstone]\nquests = endstone_quests:Quests\n",
    }.items():
        (site / name).parent.mkdir(exist_ok=True)
        (site / name).write_text(text)


@pytest.mark.parametrize("python", ["3.10", "3.14"])
def test_python_and_native_plugins_are_blamed_across_reloads(start_host, python):
    host = start_host(python=python)
    for step, other in [("reward", "punish"), ("punish", "reward")]:
        install_quests(host.folder / "site", step)
        host.type("reload()")
        host.spark("profiler start")
        host.type("!plugin 200", "next(plugin for plugin in loaded if hasattr(plugin, 'work')).work()")
        said = host.spark("profiler stop --save-to-file", until=r"(?s)(?=.*Saved the)(?=.*plugin shops)")
        assert f"% plugin quests (endstone_quests.Quests.{step})" in said
        assert re.search(r"% plugin shops \(.*shops_restock\)", said)
        profile = Profile(saved_in(said))
        assert profile.weight("Quests.work", f"Quests.{step}") > 100 and not profile.weight(other)
        assert profile.data.class_sources["endstone_quests.Quests"] == "quests"
        assert profile.metadata.sources["quests"].version == "2"
