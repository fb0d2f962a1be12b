"""What `demo` does: the whole loop on a made-up history, with the real pipeline."""

import os
import re
import tempfile
from contextlib import chdir
from datetime import UTC, date, datetime, timedelta
from itertools import chain
from pathlib import Path

import click

from moodloop.audit.remedies.proposing import propose_for
from moodloop.audit.run import audit
from moodloop.audit.summary import Summary, summarise
from moodloop.capture.catch_up import CatchUpMode, catch_up
from moodloop.cli.audit_view import print_audit
from moodloop.cli.decide import outcome_of
from moodloop.cli.output import print_markdown, say, width
from moodloop.cli.proposals import print_queue
from moodloop.cli.rule_view import print_verdict
from moodloop.hosts import FOLDER_VARIABLES
from moodloop.hosts.transcripts import find_transcripts
from moodloop.measure.report import render_report
from moodloop.measure.verdicts import verdicts
from moodloop.pipeline import learn
from moodloop.resources import bundled
from moodloop.rules.approval import approve
from moodloop.sense.display import footer
from moodloop.sense.history import History
from moodloop.sense.instruction_files import MAIN_FILES, instruction_files
from moodloop.sense.labelling import signs_of
from moodloop.store.config import Config
from moodloop.store.documents import section
from moodloop.store.home import Home
from moodloop.store.projects import Projects
from moodloop.store.proposal_file import SECTIONS, Proposal
from moodloop.store.proposals import load_proposals
from moodloop.store.records import Event, Rating, Reading
from moodloop.store.rules import load_rules
from moodloop.store.signals import open_store
from moodloop.text.formatting import count

_DATE = re.compile(r'(?<="timestamp": ")\d{4}-\d\d-\d\d')
_INSTRUCTIONS = """\
# Shop

A small web shop. Amounts are in euros.

- Never pipe tests into `tail`.
- Never run `git push --force`.
- Keep functions short, and name things after what they do.
- Load the sample data with `scripts/seed.sh`.
- Keep functions short, and name things after what they do.
"""
_SHOP = {MAIN_FILES[0]: _INSTRUCTIONS, "scripts/deploy.sh": ""}


def run_demo() -> None:
    say("moodloop on a synthetic history: one developer, a web shop and three agents.", bold=True)
    say("The sessions are made up. Everything done with them is the real pipeline, in a throw-away home.")
    with tempfile.TemporaryDirectory(prefix="moodloop-") as scratch:
        # The analysis looks into the hosts' folders for instructions that already exist.
        for variable in FOLDER_VARIABLES:
            os.environ.pop(variable, None)
        os.environ["HOME"] = scratch
        home = Home(Path(scratch, "state"))
        before, after = _copy_history(Path(scratch, "history"))
        _approve(home, _find_faults(home, before))
        _measure(home, after)
        _report(home, _audit(home, Path(scratch, "shop").resolve()))
    click.echo()
    say("Now try it on your own history: `moodloop audit` in a project's folder, or `moodloop learn`.", bold=True)


def _find_faults(home: Home, transcripts: list[Path]) -> list[Proposal]:
    _heading("1. One bad session")
    pending = _learn(home, transcripts[:1])
    with open_store(home) as store:
        readings = store.signals(Reading)
    say(
        f"In {sum(each.paradox for each in readings)} of its {count(len(readings), 'turn')}, the agent claims success "
        "over a failing test. moodloop calls that a paradox, and marks it with a ! in a line under the conversation:"
    )
    say(footer(readings[0], None), "  ")
    say(
        "j, f and d are the joy, frustration and desperation that the agent reports, from 0 to 9. The number after "
        "the ✓ says how well they agree with what it did, out of 100."
    )
    say(f"One session is not a pattern, so there are {count(len(pending), 'proposal')} for a rule.")

    _heading(f"2. {count(len(transcripts), 'session')}: the faults repeat")
    pending = _learn(home, transcripts)
    with open_store(home) as store:
        readings, ratings = store.signals(Reading), store.signals(Rating)
    stuck = sum("desperation" in signs_of(each) for each in readings if not each.paradox)
    say(
        f"A turn is one request and the agent's work on it. Of {len(readings)}, the agent claims too much in "
        f"{sum(each.paradox for each in readings)} and is stuck in {stuck}. The person complains "
        f"{count(sum(each.is_complaint for each in ratings), 'time')}, and keeps repeating instructions. These become "
        "proposals. One with an expectation can be tested on the agent's steps: its commands and edits."
    )
    click.echo()
    print_queue(pending)
    return pending


def _approve(home: Home, pending: list[Proposal]) -> None:
    _heading("3. A person reads one that the agent's steps can show")
    testable = next(proposal for proposal in pending if proposal.meta.expect)
    print_markdown(testable.body)
    click.echo()
    say("They approve it, and the one at the head of the queue.")
    with open_store(home) as store:
        next_morning = store.latest(Reading)[0].timestamp + timedelta(days=1)
    for minutes, proposal in enumerate((testable, pending[0])):
        say(outcome_of(approve(home, proposal, now=next_morning + timedelta(minutes=minutes))), fg="green")


def _measure(home: Home, transcripts: list[Path]) -> None:
    _heading(f"4. {count(len(transcripts), 'session')} later: are they kept?")
    catch_up(home, Config(), chain.from_iterable(map(find_transcripts, transcripts)), CatchUpMode.LEARN)
    rules = load_rules(home).active
    ids = tuple(rule.id for rule in rules)
    with open_store(home) as store:
        later = [each for each in store.signals(Reading) if each.timestamp > rules[0].meta.approved]
        for first in {each.session_id: each for each in reversed(later)}.values():  # what the hook would record
            store.record(Event(type="delivery", timestamp=first.timestamp, session_id=first.session_id, rules=ids))
    _learn(home, transcripts)  # only now, or the rules would seem not to have reached the agent
    with open_store(home) as store:
        verdict_of = verdicts(home, History(store), rules)
    for rule in rules:
        say(rule.meta.title, f"{rule.id}  ", bold=True)
        print_verdict(rule, verdict_of[rule.id])
        click.echo()
    say(
        "Nobody has complained of the first since, but the steps show each breach: a turn that broke it. "
        '"Helping" is evidence, not proof.'
    )

    _heading("5. A rule that keeps being broken can block the call")
    binding = next(proposal for proposal in load_proposals(home, "pending").all if proposal.is_binding)
    say(binding.title, f"{binding.id}  ", bold=True)
    print_markdown(section(binding.body, SECTIONS["what"]) or "")
    click.echo()
    say("A binding rule stops the agent. Nothing is ever blocked unless the person approves that.")


def _audit(home: Home, folder: Path) -> Summary:
    _heading(f"6. Which lines of the shop's {MAIN_FILES[0]} do anything?")
    for name, text in _SHOP.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    projects = Projects(home)  # the sessions name a folder that is on no machine
    projects.merge(projects.at(str(folder)), into=projects.at(projects.folders()[0]))
    files = instruction_files(str(folder))  # and none from the real folders above it
    with open_store(home) as store:
        result = audit(store, Config(), str(folder), files)
        proposals = propose_for(store, Config(), result)
    with chdir(folder):
        print_audit(result, files, proposals)
    return summarise(result, files)


def _report(home: Home, audited: Summary) -> None:
    _heading("7. The report")
    with tempfile.NamedTemporaryFile(prefix="moodloop-demo-", suffix=".html", delete=False) as file:
        file.write(render_report(home, audits=[audited]).encode())
    say("It is all that the demo leaves behind. Open it in a browser:")
    say(file.name, "  ")


def _learn(home: Home, transcripts: list[Path]) -> list[Proposal]:
    learn(home, Config(), transcripts, lambda done, total: None)
    return load_proposals(home, "pending").all


def _copy_history(target: Path) -> tuple[list[Path], list[Path]]:
    """The sessions before and after the approval, moved in time so that the last one was yesterday."""
    source = bundled("examples/history")
    texts = {target / path.relative_to(source): path.read_text("utf-8") for path in sorted(source.glob("*/*.jsonl"))}
    last_day = date.fromisoformat(max(day for text in texts.values() for day in _DATE.findall(text)))
    shift = datetime.now(UTC).date() - timedelta(days=1) - last_day
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(_DATE.sub(lambda day: str(date.fromisoformat(day[0]) + shift), text), "utf-8")
    return sorted(target.glob("before/*")), sorted(target.glob("after/*"))


def _heading(text: str) -> None:
    click.echo()
    click.secho(f"── {text} ".ljust(width(), "─"), bold=True)
    click.echo()
