"""How `review` shows a proposal: its terms always, and as much of the case for it as there is room for."""

import click

from moodloop.cli.output import print_markdown, say
from moodloop.cli.proposals import print_terms
from moodloop.cli.screen import Pager, draw, height, held_back, is_interactive, page, rows_of
from moodloop.store.documents import section
from moodloop.store.proposal_file import SECTIONS, Proposal

_SHORT_NOTICE = 2  # rows
_FEWEST_ROWS = 3  # above the keys: a line of the terms, its place in them, and a gap
_CONFLICT = "**Conflict:**"
_EXPECTATION = "**Expectation:**"


def show_card(
    head: list[str], proposal: Proposal, scope: str | None, notices: list[str], prompt: str, earlier: Pager
) -> Pager:
    """Draws it, and returns the pager of its terms. That is the `earlier` one, unless they have changed."""
    if not is_interactive():
        click.echo()
        print_markdown("\n\n".join(text for _, text in _case(proposal)))
        click.echo()
        print_terms(proposal, scope)
        click.echo()
        return Pager([])
    lines: list[str] = []
    with held_back(lines):
        print_terms(proposal, scope)
        if _CONFLICT in proposal.body:
            say("something else says the opposite; press m to read it", "Conflict  ", fg="yellow")
    terms = earlier if earlier.lines == lines else Pager(lines)
    if height() < rows_of(prompt) + _FEWEST_ROWS:
        draw(["This window is too small to show the rule."])
        return terms
    room = height() - len(head) - rows_of(prompt) - 2
    if len(notices) > max(room - len(lines), _SHORT_NOTICE):
        page([], notices, "Press any key to go on: ")
        notices = []
    shown = terms.view(room - len(notices))
    draw(notices, head, _fitted(proposal, room - len(notices) - len(shown)), [""], shown, [""])
    return terms


def _case(proposal: Proposal) -> list[tuple[int, str]]:
    """The case for it as pieces of Markdown in their order, each with a rank: the lowest is the last to be left out."""
    what, backtest, evidence = (
        section(proposal.body, SECTIONS[name]) or "" for name in ("what", "backtest", "evidence")
    )
    if proposal.meta.action == "amend" or proposal.meta.for_line:  # its backtest shows what each breach did
        evidence = ""
    examples = [f"- {text}" for text in f"\n{evidence}".split("\n- ")[1:]]
    counts, mark, tried = backtest.partition(_EXPECTATION)
    outcome, bullet, breaches = tried.partition("\n\n- ")
    pieces = [(0, what), *zip((2, 5, 6), examples, strict=False), (3, counts and f"**Backtest**\n\n{counts}")]
    return [(rank, text.strip()) for rank, text in [*pieces, (1, mark + outcome), (4, bullet + breaches)] if text]


def _fitted(proposal: Proposal, room: int) -> list[str]:
    pieces: dict[int, list[str]] = {}
    for rank, text in _case(proposal):
        lines: list[str] = []
        with held_back(lines):
            print_markdown(text)
        pieces[rank] = [line for line in lines if click.unstyle(line).strip()]
    for rank in sorted(pieces):
        if len(pieces[rank]) > room:
            more = [click.style("… Press m for the rest.", dim=True)]
            pieces[rank] = pieces[rank][: room - 1] + more if rank == 0 and room > 0 else []
        room -= len(pieces[rank])
    return [line for lines in pieces.values() for line in lines]
