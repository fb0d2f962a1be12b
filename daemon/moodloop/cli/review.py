"""What `review` does: it goes through the queue, one key at a time."""

import sys
from dataclasses import dataclass, field

import click

from moodloop.cli.decide import default_return, open_in_editor, say_outcome
from moodloop.cli.hosts import say_when_rules_arrive
from moodloop.cli.options import applies_in, resolve_scope
from moodloop.cli.output import print_markdown, say, warn, width
from moodloop.cli.proposals import print_empty_queue, print_terms, with_current_backtest
from moodloop.errors import MoodloopError
from moodloop.rules.approval import approve, defer, reject, reopen
from moodloop.store.documents import section
from moodloop.store.home import Home
from moodloop.store.projects import Projects
from moodloop.store.proposal_file import Proposal
from moodloop.store.proposals import load_proposal, load_proposals
from moodloop.store.rules import Rule, load_rules
from moodloop.text.formatting import count
from moodloop_hook.project import USER_SCOPE

KEYS = {
    "a": "approve: make this a rule",
    "b": "block: approve it as binding, so that a breach stops the agent",
    "e": "edit the proposal in your editor",
    "r": "reject, with a reason; it will not come back",
    "d": "defer for two weeks",
    "s": "skip for now",
    "u": "undo the last decision",
    "w": "where: switch between this project and every project",
    "m": "more: the whole proposal",
    "f": "feelings: ask the lenses how it could backfire (needs a model)",
    "q": "quit; decisions so far are kept",
}
_PROMPT = "{} [e]dit [r]eject [d]efer [s]kip [u]ndo [m]ore [q]uit [?]{}: "
_EVIDENCE_SHOWN = 3


@dataclass
class _Review:
    home: Home
    queue: list[Proposal]
    position: int = 0
    scope: str | None = None  # chosen with "w", for the proposal on screen
    outcomes: list[str] = field(default_factory=list)  # the status that each proposal passed so far was left in
    amended: dict[str, Rule | None] = field(default_factory=dict)  # each rule as it was, by its proposal's id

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
        return _PROMPT.format(" ".join(approving), " keys" * (len(approving) == 1))  # to fit 80 columns

    def advance(self, decided: Proposal) -> None:
        if decided.status != "pending":
            say_outcome(self.home, decided, fg="cyan")
        self.outcomes.append(decided.status)
        self.position, self.scope = self.position + 1, None


def run_review(home: Home, project: str | None) -> None:
    pending = load_proposals(home, "pending")
    warn(*pending.broken.values())
    review = _Review(home, [proposal for proposal in pending.all if applies_in(proposal.scope, project)])
    if not review.queue:
        print_empty_queue(project, len(pending.all))
        return
    _walk(review)
    done = review.outcomes
    left = len(review.queue) - len(done) + done.count("pending")
    click.echo()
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
        if redraw and not finished:
            _print_card(review)
        key = _read_key("That was the last one. [u]ndo, or any other key to finish: " if finished else review.prompt)
        if key == "q" or (finished and key != "u"):
            return
        try:
            redraw = _act(review, key)
        except MoodloopError as error:
            warn(str(error))
            redraw = False


def _act(review: _Review, key: str) -> bool:
    """Carries out a key, and returns whether there is a new or changed proposal to show."""
    home = review.home
    if key == "u":
        _undo(review)
    elif key in ("a", "b"):
        review.amended[review.proposal.id] = load_rules(home).in_force(review.proposal.meta.target)
        review.advance(approve(home, review.proposal, review.scope, on_breach="block" if key == "b" else None))
    elif key == "r":
        reason = click.prompt("Why? (Enter for no reason)", default="", show_default=False)
        review.advance(reject(home, review.proposal, reason.strip()))
    elif key == "d":
        review.advance(defer(home, review.proposal, default_return()))
    elif key == "s":
        review.advance(review.proposal)
    elif key == "e":
        _edit(review)
    elif key == "w":
        everywhere = (review.scope or review.proposal.scope) == USER_SCOPE
        review.scope = resolve_scope("project" if everywhere else USER_SCOPE, review.proposal.scope)
    else:
        _tell(review, key)
        return False
    return True


def _tell(review: _Review, key: str) -> None:
    if key == "m":
        print_markdown(review.proposal.body)
    elif key == "f":
        from moodloop.lenses.report import feelings_on_proposal

        print_markdown(feelings_on_proposal(review.home, review.proposal))
    else:
        for each, meaning in review.keys.items():
            say(meaning, f"  {each}  ")


def _undo(review: _Review) -> None:
    if not review.outcomes:
        raise MoodloopError("nothing to undo yet")
    previous = review.position - 1
    if review.outcomes[-1] != "pending":
        before = review.queue[previous]
        review.queue[previous] = reopen(review.home, before, review.amended.get(before.id))
        say(f"{review.queue[previous].id} is pending again.", fg="cyan")
    review.outcomes.pop()
    review.position, review.scope = previous, None


def _edit(review: _Review) -> None:
    open_in_editor(review.proposal.path)
    review.queue[review.position] = load_proposal(review.proposal.path, Projects(review.home))


def _print_card(review: _Review) -> None:
    proposal = review.queue[review.position] = with_current_backtest(review.home, review.proposal)
    click.echo()
    click.secho(f"── {review.position + 1} of {len(review.queue)} · {proposal.id} ".ljust(width(), "─"), dim=True)
    say(proposal.title, bold=True)
    click.echo()
    evidence = [line for line in (section(proposal.body, "Evidence") or "").split("\n- ") if line.strip()]
    if proposal.meta.action == "amend":  # its backtest shows the breaches, with their commands
        evidence = []
    parts = [section(proposal.body, "What keeps happening"), "\n- ".join(evidence[:_EVIDENCE_SHOWN])]
    if len(evidence) > _EVIDENCE_SHOWN:
        parts.append(f"Press m for {count(len(evidence) - _EVIDENCE_SHOWN, 'more example')}.")
    if backtest := section(proposal.body, "Backtest"):
        parts += ["**Backtest**", backtest]
    print_markdown("\n\n".join(filter(None, parts)))
    click.echo()
    print_terms(proposal, review.scope)
    click.echo()


def _read_key(prompt: str) -> str:
    """One key from a terminal, or one line from a pipe. The end of the input quits."""
    click.secho(prompt, fg="blue", bold=True, nl=False)
    try:
        key = click.getchar() if sys.stdin.isatty() else (sys.stdin.readline() or "q").strip()[:1]
    except (KeyboardInterrupt, EOFError):
        key = "q"
    click.echo(key if key.isalnum() else "")
    return key.lower()
