from python.interpreters import PROGRAMS
from windows.wine import CONDA

PYTHON = CONDA / "windows-python/python.exe"


def test_python_frames_of_running_and_waiting_threads(profiled):
    profile = profiled(PYTHON, PROGRAMS / "portable.py", flags=["--include-sleeping", "--thread", "*"])
    assert profile.weight("<module>", "Shop.sort", "by_price") > 100
    assert profile.weight("Thread.run", "waiter") > 100


def test_python_frames_of_allocations(profiled):
    profile = profiled(PYTHON, PROGRAMS / "memory.py", flags=["--alloc"])
    assert profile.weight("<module>", "scratch") > profile.weight("<module>", "Cache.fill") > 1e7
