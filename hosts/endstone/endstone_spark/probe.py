"""tickwise.h, for Python."""

import ctypes
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .native import native_folder


def find_python_function(name: bytes) -> int | None:
    return ctypes.cast(ctypes.pythonapi[name.decode()], ctypes.c_void_p).value


class Probe:
    def __init__(self, data_folder: Path) -> None:
        self._data_folder, self._native = data_folder.absolute(), native_folder(data_folder)
        # A probe stays mapped after a reload, so its name holds a hash: an upgrade's is another library.
        (path,) = map(str, self._native.glob("probe/*"))
        self._blocking = ctypes.CDLL(path)
        self._blocking.tickwise_attach.restype = ctypes.c_char_p
        # These calls keep the GIL. Winning it back from a busy Python thread would cost the tick 5 ms.
        self._quick = ctypes.PyDLL(path)
        self._quick.tickwise_receive.restype = ctypes.c_char_p
        self._quick.tickwise_python_builtin.restype = ctypes.py_object
        self.receive: Callable[[], bytes | None] = self._quick.tickwise_receive

    def attach(self) -> None:
        (program,) = self._native.glob("bin/tickwise*")
        if not os.access(program, os.X_OK):  # not every installer keeps the mode
            program.chmod(0o755)
        failure = self._blocking.tickwise_attach(os.fsencode(program), os.fsencode(self._data_folder))
        if failure:
            raise OSError(failure.decode())

    def detach(self) -> None:
        self._blocking.tickwise_detach()

    def builtin(self, name: str, *parts: object) -> Any:
        find = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)(find_python_function)
        return self._quick.tickwise_python_builtin(name.encode(), ctypes.py_object(parts), find)

    def send(self, message: Mapping[str, object]) -> bool:
        # A lone surrogate in one name would make the recorder refuse the whole message.
        text = json.dumps(message, ensure_ascii=False)
        return bool(self._quick.tickwise_send(text.encode(errors="replace")))
