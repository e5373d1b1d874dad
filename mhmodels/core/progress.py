"""Progress and warnings. They go to standard error, which leaves standard output for results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from logging import Logger
from threading import Event, Thread

from rich.console import Console
from rich.progress import BarColumn, Progress, Task, TaskProgressColumn, TextColumn, TimeElapsedColumn

LOG_SECONDS = 60.0
_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
_loggers: list[Logger] = []


@contextmanager
def logged_to(logger: Logger) -> Iterator[None]:
    """Send progress to a logger instead, since Airflow logs all of standard error as errors."""
    _loggers.append(logger)
    try:
        yield
    finally:
        _loggers.pop()


def say(message: str) -> None:
    if _loggers:
        _loggers[-1].info("%s", message)
    else:
        _console.print(message)


def warn(message: str) -> None:
    if _loggers:
        _loggers[-1].warning("%s", message)
    else:
        _console.print(f"Warning: {message}", style="yellow")


@contextmanager
def bar(title: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Shows a bar on a terminal, or a line a minute in a log. Yields the function that advances it."""
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=_console, disable=not _console.is_terminal, redirect_stdout=False) as progress:
        task, ended = progress.add_task(title, total=total), Event()
        if not _console.is_terminal:
            say(f"{title} ...")
            Thread(target=_log, args=[progress.tasks[0], ended], daemon=True).start()
        try:
            yield lambda amount: progress.advance(task, amount)
        finally:
            ended.set()
        progress.update(task, total=total or 1, completed=total or 1)


def _log(task: Task, ended: Event) -> None:
    while not ended.wait(LOG_SECONDS):
        done = f", {task.percentage:.0f}% done" if task.total else ""
        say(f"{task.description}: {(task.elapsed or 0) / 60:.0f} min{done}")
