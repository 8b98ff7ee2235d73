import os
import subprocess

import pytest
from windows.wine import BUILD, WineRunner, under_wine, windows_path


@pytest.fixture(scope="session")
def wine_services():
    """The first program starts Wine's services, which would hold its output open. This one is the first."""
    if "WINE" not in os.environ:
        pytest.skip("Wine is not available")
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(under_wine("cmd", "/k", "echo", "ready"), **streams) as shell:
        assert any(b"ready" in line for line in shell.stdout)
        yield
        shell.stdin.write(b"exit\n")


@pytest.fixture(autouse=True)
def wine(wine_services, monkeypatch, tmp_path):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.setenv("WINEPATH", windows_path(BUILD / "bin"))
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def profiled(tmp_path, bytebin):
    runner = WineRunner(BUILD, tmp_path)
    runner.data.mkdir()
    (runner.data / "config.toml").write_text(bytebin.config + 'bytesocksHost = "127.0.0.1:9"\n')
    return runner
