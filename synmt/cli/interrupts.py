"""Makes Ctrl-C end the process, even while compiled code keeps Python from noticing it."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SECONDS_TO_TIDY_UP = 0.4
_INTERRUPTED = 128 + signal.SIGINT
_SHOW_CURSOR = b"\x1b[?25h"  # A progress bar hides it.


@contextmanager
def prompt_interrupts() -> Iterator[None]:
    """After Ctrl-C inside this block, the process has a moment to exit, and is then ended."""
    listener, bell = socket.socketpair()
    bell.setblocking(False)
    threading.Thread(target=_watch, args=[listener], daemon=True).start()
    before = signal.set_wakeup_fd(bell.fileno())
    try:
        yield
    finally:
        signal.set_wakeup_fd(before)
        bell.close()


def _watch(listener: socket.socket) -> None:
    with listener:
        while signals := listener.recv(64):
            if signal.SIGINT in signals:
                time.sleep(_SECONDS_TO_TIDY_UP)
                if sys.stderr.isatty():
                    os.write(sys.stderr.fileno(), _SHOW_CURSOR)
                os._exit(_INTERRUPTED)
