"""The terminal during a run: a few messages, and one progress bar or, in a pipe, a few lines."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

TICK_SECONDS = 0.25
STEPS, LEAST_SECONDS, SILENCE_SECONDS = 5, 5, 120
"""A pipe gets a line for each fifth of the work, and on a long run whenever its age has doubled."""

Progress = Callable[[], tuple[float, str]]
"""Gives the share of the work that is done, and words for it."""


class Screen:
    """Inside it, all that the process and its children print is added to `log`, and with `echo`
    shown too. One thread does all the writing, so any other may hand it a message."""

    def __init__(self, log: Path, progress: Progress | None, echo: bool) -> None:
        self._log, self._progress, self._echo = log, progress, echo
        self._messages: SimpleQueue[tuple[int, str]] = SimpleQueue()
        self._ended = threading.Event()
        self._started = self._last_time = time.monotonic()
        self._last_step = 0

    def tell(self, text: str) -> None:
        """A result, for standard output."""
        self._messages.put((1, f"{text}\n"))

    def remark(self, text: str) -> None:
        """For standard error."""
        self._messages.put((2, f"{text}\n"))

    def end_progress(self) -> None:
        self._ended.set()
        self._thread.join()
        with suppress(OSError):
            self._bar.stop()

    def __enter__(self) -> Self:
        self._stack = stack = ExitStack()
        self._log.parent.mkdir(parents=True, exist_ok=True)
        self._terminal = {number: os.dup(number) for number in (1, 2)}
        stack.callback(self._give_back)
        with self._log.open("a") as file:
            for number in self._terminal:
                os.dup2(file.fileno(), number)
        self._logged = stack.enter_context(self._log.open(encoding="utf-8", errors="replace"))
        self._logged.seek(0, os.SEEK_END)
        terminal = os.fdopen(self._terminal[2], "w", encoding=sys.stderr.encoding, closefd=False)
        console = Console(file=terminal, force_terminal=terminal.isatty())
        self._draws = console.is_interactive and self._progress is not None and not self._echo
        self._bar = Live(
            console=console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._stack:
            self.end_progress()
            sys.stdout.flush()
            self._write_messages()

    def _give_back(self) -> None:
        for number, original in self._terminal.items():
            os.dup2(original, number)
            os.close(original)

    def _follow(self) -> None:
        while not self._ended.wait(TICK_SECONDS):
            with suppress(OSError):  # a run outlives its terminal
                self._write_messages()
                if self._progress:
                    (self._draw if self._draws else self._write_line)(*self._progress())

    def _write_messages(self) -> None:
        if self._echo:
            self._write(2, self._logged.read())
        while not self._messages.empty():
            self._bar.stop()
            self._write(*self._messages.get())

    def _write(self, number: int, text: str) -> None:
        encoding = sys.stdout.encoding
        with suppress(OSError), open(self._terminal[number], "wb", closefd=False) as stream:
            stream.write(text.encode(encoding, errors="backslashreplace"))

    def _draw(self, share: float, words: str) -> None:
        # Its own terminal's, since the standard streams, where rich would ask, are now the log.
        self._bar.console.width = width = os.get_terminal_size(self._terminal[2]).columns or 80
        line = Table.grid(padding=(0, 1))
        line.add_column()
        line.add_column(no_wrap=True)
        line.add_row(ProgressBar(1, share, width=width // 4), f"{share:4.0%}  {words}")
        self._bar.update(line, refresh=True)
        self._bar.start(refresh=True)

    def _write_line(self, share: float, words: str) -> None:
        now, step = time.monotonic(), int(share * STEPS)
        silence = now - self._last_time
        advanced = self._last_step < step < STEPS and silence > LEAST_SECONDS
        if advanced or silence > max(SILENCE_SECONDS, self._last_time - self._started):
            self._last_time, self._last_step = now, step
            self._write(2, f"{share:4.0%}  {words}\n")
