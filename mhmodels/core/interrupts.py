"""Lets Ctrl-C, and Airflow's time limit, stop a query or a wait for a lock.

Python handles a signal only between its own steps, and psycopg2 does not return until the server answers.
"""

import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread

_STOPS = {signal.SIGINT, signal.SIGTERM, signal.SIGALRM}
_cancels: set[Callable[[], None]] = set()


@contextmanager
def cancel_on_signal(cancel: Callable[[], None]) -> Iterator[None]:
    _cancels.add(cancel)
    try:
        yield
    finally:
        _cancels.remove(cancel)


@contextmanager
def watch_signals() -> Iterator[None]:
    """Run the registered cancel callbacks when a stop signal arrives. Use it from the main thread."""
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    Thread(target=_watch, args=[reader], daemon=True).start()
    earlier = signal.set_wakeup_fd(writer.fileno())
    with writer:
        try:
            yield
        finally:
            signal.set_wakeup_fd(earlier)


def _watch(reader: socket.socket) -> None:
    with reader:
        while received := reader.recv(1):
            for cancel in list(_cancels) if received[0] in _STOPS else ():
                with suppress(Exception):  # the connection may have closed meanwhile
                    cancel()
