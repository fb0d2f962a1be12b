"""Draws one screenful at a time and reads keys. In a pipe everything is printed whole, and a key is a line."""

import io
import os
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass

import click

from moodloop.cli.output import say, width

_PAGES = {" ": 1, "\x1b[6~": 1, "\x1b[5~": -1}  # Space, Page Down and Page Up
_LINES = {"\x1b[b": 1, "\x1bob": 1, "\x1b[a": -1, "\x1boa": -1}  # the arrows, in lower case like every key
_SUSPEND, _REDRAW = "\x1a", "\x0c"  # Ctrl-Z and Ctrl-L


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def height() -> int:
    return shutil.get_terminal_size().lines


class _Terminal(io.StringIO):
    def isatty(self) -> bool:
        return True


@contextmanager
def held_back(lines: list[str]) -> Iterator[None]:
    """Adds what is printed to `lines` instead, one for each row of the terminal. A pipe gets it at once."""
    if not is_interactive():
        yield
        return
    from rich.console import Console
    from rich.text import Text

    printed, folded = _Terminal(), _Terminal()
    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            yield
    finally:
        console = Console(file=folded, width=width())
        for line in printed.getvalue().splitlines():
            console.print(Text.from_ansi(line), overflow="fold")
        lines += folded.getvalue().splitlines()


def draw(*parts: list[str]) -> None:
    if is_interactive():
        click.echo("\x1b[2J\x1b[H", nl=False, color=True)  # or NO_COLOR would strip it, as it does with click.clear()
        click.echo("".join(f"{line}\n" for part in parts for line in part), nl=False)


def read_key(prompt: str) -> str:
    """One key from a terminal, or one line from a pipe. The end of the input quits."""
    click.secho(prompt, fg="blue", bold=True, nl=False)
    try:
        key = click.getchar() if sys.stdin.isatty() else (sys.stdin.readline() or "q").strip()[:1]
    except (KeyboardInterrupt, EOFError):
        key = "q"
    if key == _SUSPEND:  # while single keys are read, the terminal does not do this itself
        os.kill(0, signal.SIGTSTP)
        key = _REDRAW
    if not is_interactive():  # on the last row, a new line would push the first off the screen
        click.echo(key if key.isalnum() else "")
    return key.lower()


def rows_of(prompt: str) -> int:
    return sum(len(line) // shutil.get_terminal_size().columns + 1 for line in prompt.split("\n"))


@dataclass
class Pager:
    """Lines that may not fit, and how far the person has come in them."""

    lines: list[str]
    top: int = 0
    room: int = 0
    seen: int = 0  # lines from the first on

    @property
    def was_seen_whole(self) -> bool:
        return self.seen >= len(self.lines)

    def view(self, room: int) -> list[str]:
        """What goes into so many rows. If that is not all, the last row says where in the lines it is."""
        if len(self.lines) <= room:
            self.top, self.room, self.seen = 0, len(self.lines), len(self.lines)
            return self.lines
        self.room = max(room - 1, 1)
        self.top = min(self.top, len(self.lines) - self.room)
        end = self.top + self.room
        self.seen = max(self.seen, end)
        onward = "Space shows more" if end < len(self.lines) else "↑ goes back"
        place = f" Lines {self.top + 1} to {end} of {len(self.lines)}. {onward}. "
        return [*self.lines[self.top : end], click.style(place, reverse=True)]

    def scroll(self, key: str) -> bool:
        """Moves if it is a key that scrolls, and returns whether it is."""
        step = _PAGES.get(key, 0) * self.room + _LINES.get(key, 0)
        self.top = max(self.top + step, 0)
        return key in (*_PAGES, *_LINES, _REDRAW)


def page(head: list[str], lines: list[str], prompt: str) -> str:
    """Shows the lines under the head until a key is pressed that does not scroll, and returns that key."""
    pager = Pager(lines)
    while True:
        draw(head, pager.view(height() - len(head) - rows_of(prompt) - 1), [""])
        if not pager.scroll(key := read_key(prompt)):
            return key


@contextmanager
def paged() -> Iterator[None]:
    """Keeps the start of what is printed in view: if it is more than the terminal holds, it goes to the pager."""
    lines: list[str] = []
    try:
        with held_back(lines):
            yield
    finally:
        if lines and len(lines) >= height():
            os.environ.setdefault("LESS", "FRX")  # as git does, so that an id stays on the screen to be copied
            click.echo_via_pager("\n".join(lines))
        else:
            click.echo("".join(f"{line}\n" for line in lines), nl=False)


def heading(place: str, title: str) -> list[str]:
    """A ruled line with the place in it, and the title, of which a terminal gets two rows at most."""
    lines: list[str] = []
    with held_back(lines):
        click.secho(f"── {place} ".ljust(width(), "─"), dim=True)
        say(title, bold=True)
    return lines[:3]
