"""tickwise.h, for Python."""

import ctypes
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from threading import get_ident

from .native import native_folder


class Probe:
    def __init__(self, data_folder: Path) -> None:
        self._data_folder, self._native = data_folder.absolute(), native_folder(data_folder)
        # A probe stays mapped after a reload, so its name holds a hash: an upgrade's is another library.
        (path,) = map(str, self._native.glob("probe/*"))
        self._blocking = ctypes.CDLL(path)
        self._blocking.tickwise_attach.restype = ctypes.c_char_p
        # These calls keep the GIL. Winning it back from a busy Python thread would cost the tick 5 ms.
        self._quick = ctypes.PyDLL(path)
        self._quick.tickwise_tick_next.restype = None
        self._quick.tickwise_receive.restype = ctypes.c_char_p
        self.tick_next: Callable[[ctypes.c_double], None] = self._quick.tickwise_tick_next
        self.receive: Callable[[], bytes | None] = self._quick.tickwise_receive
        self._held_state: tuple[int, int] | None = None

    def attach(self) -> None:
        (program,) = self._native.glob("bin/tickwise*")
        if not os.access(program, os.X_OK):  # not every installer keeps the mode
            program.chmod(0o755)
        failure = self._blocking.tickwise_attach(os.fsencode(program), os.fsencode(self._data_folder))
        if failure:
            raise OSError(failure.decode())

    def keep_thread_state(self) -> None:
        """Endstone makes and frees the thread's Python state around each call, unless someone holds it.

        That is half of what a tick costs us.
        """
        if not self._held_state:
            self._held_state = get_ident(), ctypes.pythonapi.PyGILState_Ensure()

    def detach(self) -> None:
        self._blocking.tickwise_detach()
        # On another thread the tick thread has ended, and the server is about to.
        if self._held_state and self._held_state[0] == get_ident():
            ctypes.pythonapi.PyGILState_Release(self._held_state[1])
        self._held_state = None

    def send(self, message: Mapping[str, object]) -> bool:
        # A lone surrogate in one name would make the recorder refuse the whole message.
        text = json.dumps(message, ensure_ascii=False)
        return bool(self._quick.tickwise_send(text.encode(errors="replace")))
