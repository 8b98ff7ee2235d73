"""A Minetest server under load, on loopback."""

import os
import shutil
import socket
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "minetest"


def minetest_command(folder, seconds):
    """Sets up a fresh world in `folder`. Returns None if the server is not installed."""
    server = Path(os.environ.get("MINETEST", ""))
    if not server.is_file():
        return None
    shutil.copytree(EXAMPLE, folder)
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    with open(folder / "minetest.conf", "a") as settings:
        settings.write(f"port = {port}\nload_seconds = {seconds}\n")
    files = ["--config", folder / "minetest.conf", "--world", folder / "world", "--logfile", ""]
    return ["env", f"HOME={folder}", server, *files]
