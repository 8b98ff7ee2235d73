"""The stand-in for an Endstone server, under Wine with Endstone's Windows build."""

import os
import zipfile

from support.endstone import CHECKOUT, Host
from windows.wine import BUILD, CONDA, TICKWISE, package, run, under_wine, windows_path


class WineStandin(Host):
    spell = staticmethod(windows_path)

    def install(self):
        with zipfile.ZipFile(package("*.whl")) as wheel:
            wheel.extractall(self.folder / "site")

    def launch(self, python):
        home = CONDA / "windows-python"
        modules = [
            CHECKOUT / "tests/plugin/standin",
            CONDA.parent / "endstone/windows",
            self.folder / "site",
        ]
        environment = os.environ | {
            "PYTHONHOME": windows_path(home),
            "PYTHONPATH": ";".join(map(windows_path, modules)),
            "PYTHONPYCACHEPREFIX": windows_path(BUILD / "pycache"),
            "WINEPATH": ";".join(map(windows_path, [home, home / "Library/bin"])),
            "PIP_NO_INDEX": "1",
            # pip asks WMI for the system's name, which Wine 8 answers with a crash. On the way it
            # would start a desktop that keeps the server's output open.
            "WINEDLLOVERRIDES": os.environ["WINEDLLOVERRIDES"] + ";wbemprox,explorer.exe=",
        }
        (library,), (shops,) = home.glob("python3??.dll"), BUILD.glob("tests/endstone_shops-*.dll")
        return under_wine(BUILD / "tests/standin_host.exe", library, shops), environment

    def control(self, *words):
        return run(TICKWISE, "spark", self.pid, *words, status=None)
