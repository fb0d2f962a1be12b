"""What `review` does: it goes through the queue, one key at a time."""

from dataclasses import dataclass, field
from typing import NamedTuple

import click

from moodloop.capture.withdrawing import restore, withdraw
from moodloop.cli.consequences import following
from moodloop.cli.decide import default_return, open_in_editor, say_outcome
from moodloop.cli.hosts import say_when_rules_arrive
from moodloop.cli.options import applies_in, resolve_scope
from moodloop.cli.output import print_markdown, say, warn
from moodloop.cli.proposals import print_empty_queue, with_current_backtest
from moodloop.cli.review_card import show_card
from moodloop.cli.review_evidence import choose_wrong_evidence
from moodloop.cli.screen import Pager, draw, heading, held_back, is_interactive, page, read_key
from moodloop.errors import MoodloopError
from moodloop.rules.approval import approve, defer, reject, reopen
from moodloop.store.home import Home
from moodloop.store.projects import Projects
from moodloop.store.proposal_file import TITLE, Proposal
from moodloop.store.proposals import load_proposal, load_proposals
from moodloop.store.records import Signal, Withdrawal
from moodloop.store.rules import Rule, load_rules
from moodloop.store.signals import Store
from moodloop_hook.project import USER_SCOPE

KEYS = {
    "a": "approve: make this a rule",
    "b": "block: approve it as binding, so that a breach stops the agent",
    "e": "edit the proposal in your editor",
    "r": "reject, with a reason; it will not come back",
    "d": "defer for two weeks",
    "s": "skip for now",
    "u": "undo the last decision or withdrawal",
    "w": "where: switch between this project and every project",
    "m": "more: the whole proposal",
    "v": "view the evidence in the transcripts, where x withdraws a piece that is wrong",
    "f": "feelings: ask the lenses how it could backfire (needs a model)",
    "q": "quit; decisions so far are kept",
}
_PROMPT = "{} [e]dit [r]eject [d]efer [s]kip [u]ndo\n[m]ore [v]iew or withdraw evidence [w]here [q]uit [?] keys: "


class _Withdrawn(NamedTuple):
    """A withdrawal, and the review as it stood before it."""

    id: str
    queue: list[Proposal]
    outcomes: list[str]
    position: int  # at which the review went on


@dataclass
class _Review:
    home: Home
    project: str | None
    queue: list[Proposal]
    scope: str | None = None  # chosen with "w", for the proposal on screen
    outcomes: list[str] = field(default_factory=list)  # the status that each proposal passed so far was left in
    amended: dict[str, Rule | None] = field(default_factory=dict)  # each rule as it was, by its proposal's id
    withdrawn: list[_Withdrawn] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)  # what the last key did, for the top of the next screen
    terms: Pager = field(default_factory=lambda: Pager([]))  # of the proposal on screen

    @property
    def position(self) -> int:
        return len(self.outcomes)

    @property
    def proposal(self) -> Proposal:
        return self.queue[self.position]

    @property
    def keys(self) -> dict[str, str]:
        """Those that the proposal on screen takes."""
        meta = self.proposal.meta
        can_block = meta.expect and meta.action not in ("note", "retire")
        unused = "a" if self.proposal.is_binding else "" if can_block else "b"
        return {key: meaning for key, meaning in KEYS.items() if key != unused}

    @property
    def prompt(self) -> str:
        approving = [name for name in ("[a]pprove", "[b]lock") if name[1] in self.keys]
        return _PROMPT.format(" ".join(approving))

    @property
    def place(self) -> str:
        return f"{self.position + 1} of {len(self.queue)} · {self.proposal.id}"

    def advance(self, decided: Proposal) -> None:
        if decided.status != "pending":
            with held_back(self.notices):
                say_outcome(self.home, decided, fg="cyan")
        self.outcomes.append(decided.status)
        self.scope = None


def run_review(home: Home, project: str | None) -> None:
    pending = load_proposals(home, "pending")
    review = _Review(home, project, [proposal for proposal in pending.all if applies_in(proposal.scope, project)])
    if not review.queue:
        warn(*pending.broken.values())
        print_empty_queue(project, len(pending.all))
        return
    with held_back(review.notices):
        warn(*pending.broken.values())
    _walk(review)
    done = review.outcomes
    left = len(review.queue) - len(done) + done.count("pending")
    click.echo("\n" * is_interactive())
    say(
        f"{done.count('applied')} approved, {done.count('rejected')} rejected, {done.count('deferred')} deferred, "
        f"{left} left pending."
    )
    if "applied" in done:
        say_when_rules_arrive()


def _walk(review: _Review) -> None:
    redraw = True
    while True:
        finished = review.position == len(review.queue)
        if finished:
            draw(review.notices)
        elif redraw or is_interactive():
            _show(review)
        review.notices = []
        key = read_key("That was the last one. [u]ndo, or any other key to finish: " if finished else review.prompt)
        if key == "q" or (finished and key != "u"):
            return
        try:
            redraw = _act(review, key)
        except MoodloopError as error:
            with held_back(review.notices):
                warn(str(error))
            redraw = False


def _show(review: _Review) -> None:
    with held_back(review.notices):
        proposal = review.queue[review.position] = with_current_backtest(review.home, review.proposal)
        click.echo("\n" * (not is_interactive()), nl=False)
    head = heading(review.place, proposal.title)
    review.terms = show_card(head, proposal, review.scope, review.notices, review.prompt, review.terms)


def _act(review: _Review, key: str) -> bool:
    """Carries out a key, and returns whether there is a new or changed proposal to show."""
    home = review.home
    if key == "u":
        _undo(review)
    elif key in ("a", "b"):
        if not review.terms.was_seen_whole:
            raise MoodloopError("read it to the end before you approve it; Space shows more")
        review.amended[review.proposal.id] = load_rules(home).in_force(review.proposal.meta.target)
        review.advance(approve(home, review.proposal, review.scope, on_breach="block" if key == "b" else None))
    elif key == "r":
        review.advance(reject(home, review.proposal, _reason()))
    elif key == "d":
        review.advance(defer(home, review.proposal, default_return()))
    elif key == "s":
        review.advance(review.proposal)
    elif key == "e":
        _edit(review)
    elif key == "w":
        everywhere = (review.scope or review.proposal.scope) == USER_SCOPE
        review.scope = resolve_scope("project" if everywhere else USER_SCOPE, review.proposal.scope)
    elif key in ("v", "x"):
        if signal := choose_wrong_evidence(home, review.proposal, review.place):
            _withdraw(review, signal)
    else:
        if not review.terms.scroll(key):
            _tell(review, key)
        return False
    return True


def _reason() -> str:
    click.echo("\n" * is_interactive(), nl=False)
    try:
        return str(click.prompt("Why? (Enter for no reason)", default="", show_default=False)).strip()
    except click.Abort:
        raise MoodloopError("it was not rejected") from None


def _tell(review: _Review, key: str) -> None:
    markdown = TITLE.sub("", review.proposal.body, count=1) if key == "m" else ""
    if key == "f":
        from moodloop.lenses.report import feelings_on_proposal

        markdown = feelings_on_proposal(review.home, review.proposal)
    lines: list[str] = []
    with held_back(lines):
        if markdown:
            print_markdown(markdown)
        else:
            for each, meaning in review.keys.items():
                say(meaning, f"  {each}  ")
    if lines:
        page(heading(review.place, review.proposal.title), lines, "[q] back: ")


def _withdraw(review: _Review, signal: Signal) -> None:
    made: list[Withdrawal] = []

    def change(store: Store) -> list[str]:
        earlier = store.withdrawals().all
        done = withdraw(store, signal, pattern=review.proposal.meta.pattern)
        made.extend(record for record in store.withdrawals().all if record not in earlier)
        return [done]

    lines = following(review.home, change)
    how = f"To undo this, press u, or later type `moodloop wrong {made[0].signal[:8]} --undo`."
    queue, outcomes = review.queue, review.outcomes
    _follow(review, [*lines, how])
    review.withdrawn.append(_Withdrawn(made[0].id, queue, outcomes, review.position))


def _restore(review: _Review, last: _Withdrawn) -> None:
    def change(store: Store) -> list[str]:
        return [restore(store, record) for record in store.withdrawals().all if record.id == last.id]

    lines = following(review.home, change)
    review.queue, review.outcomes, review.scope = last.queue, last.outcomes, None
    _follow(review, lines)


def _follow(review: _Review, lines: list[str]) -> None:
    """Says what changed in the evidence, and takes the queue as it now stands: a proposal may have gone or come."""
    with held_back(review.notices):
        say("\n".join(lines), fg="cyan")
    before = review.proposal
    pending = {p.id: p for p in load_proposals(review.home, "pending").all if applies_in(p.scope, review.project)}
    passed = [
        (pending.pop(proposal.id, proposal), outcome)
        for proposal, outcome in zip(review.queue, review.outcomes, strict=False)
        if outcome != "pending" or proposal.id in pending
    ]
    ahead = [pending.pop(proposal.id) for proposal in review.queue[review.position :] if proposal.id in pending]
    review.queue = [*(proposal for proposal, _ in passed), *ahead, *pending.values()]
    review.outcomes = [outcome for _, outcome in passed]
    if not ahead or ahead[0].id != before.id:
        review.scope = None


def _undo(review: _Review) -> None:
    if review.withdrawn and review.withdrawn[-1].position >= review.position:
        _restore(review, review.withdrawn[-1])
        review.withdrawn.pop()
        return
    if not review.outcomes:
        raise MoodloopError("nothing to undo yet")
    previous = review.position - 1
    if review.outcomes[-1] != "pending":
        before = review.queue[previous]
        review.queue[previous] = reopen(review.home, before, review.amended.get(before.id))
        with held_back(review.notices):
            say(f"{review.queue[previous].id} is pending again.", fg="cyan")
    review.outcomes.pop()
    review.scope = None


def _edit(review: _Review) -> None:
    open_in_editor(review.proposal.path)
    review.queue[review.position] = load_proposal(review.proposal.path, Projects(review.home))
