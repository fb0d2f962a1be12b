"""Names the first proposals while `learn` is still at work."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import click

from moodloop.cli.output import say
from moodloop.store.home import Home

if TYPE_CHECKING:
    from moodloop.store.config import Config

_SHOWN = 3
_FIRST_LOOK_BYTES = 4 * 2**20
_WORTH_A_LOOK_BYTES = 50 * 2**20  # with less left to read, the proposals themselves are about to come


class EarlyProposals:
    def __init__(self, home: Home, config: "Config", *, looking: bool) -> None:
        self._home, self._config, self._looking = home, config, looking
        self._next_look = _FIRST_LOOK_BYTES
        self._shown: list[str] = []

    def beside(self, progress: Callable[[int, int], None]) -> Callable[[int, int], None]:
        """A function that reports progress, and looks for proposals ever more rarely, until it has shown a few."""

        def look(done: int, total: int) -> None:
            if self._looking and len(self._shown) < _SHOWN and self._next_look <= done < total - _WORTH_A_LOOK_BYTES:
                from moodloop.propose.early import early_drafts

                self._next_look = 3 * done
                self.show("Found so far:", [draft.title for draft in early_drafts(self._home, self._config)])
            progress(done, total)

        return look

    def show(self, lead: str, titles: Iterable[str]) -> None:
        """Prints the first few that are news, over the progress bar's line."""
        for title in [title for title in dict.fromkeys(titles) if title not in self._shown][:_SHOWN]:
            click.echo("\r\033[K", nl=False, color=True)
            say(title, f"{lead} ")
            self._shown.append(title)
