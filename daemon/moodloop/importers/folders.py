"""Takes in another machine's state folder: its events, signals and decisions. What was decided on this one stands."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from moodloop.errors import MoodloopError
from moodloop.importers import ImportResult
from moodloop.importers.signals import import_signals
from moodloop.privacy.forget import finish_deleting
from moodloop.rules.guard import refuse_agent_shell
from moodloop.rules.rulebook import move_to_retired, write_rule
from moodloop.store import index
from moodloop.store.config import Config
from moodloop.store.cursors import load_cursors
from moodloop.store.documents import with_fields
from moodloop.store.event_files import add_events, event_files, read_events
from moodloop.store.files import write_atomically
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.projects import Projects
from moodloop.store.proposal_file import MAKES_A_RULE, STATUSES, Proposal
from moodloop.store.proposals import ProposalQueue, load_proposals
from moodloop.store.records import Event, Quality
from moodloop.store.rules import Rule, load_rules
from moodloop.store.signals import Store, open_store
from moodloop.store.tombstones import IMPORTED, recorded_tombstones
from moodloop.store.unscored import Unscored

D = TypeVar("D", Rule, Proposal)


def state_folders(home: Home, path: Path, files: Iterable[str]) -> list[Home]:
    """The other state folders that `path` is, holds or is the signals/ of. `files` are below it."""
    if not path.is_dir():
        return []
    roots = {path.resolve(), *(Path(file).parents[1] for file in files if Path(file).parent.name == "signals")}
    with open_store(home) as store:
        return [
            Home(root) for root in sorted(roots) if root.resolve() != home.root.resolve() and _is_state(store, root)
        ]


def import_deletions(home: Home, others: list[Home], result: ImportResult) -> None:
    """Takes in their events. Call it before the catch-up, so that nothing which was deleted there is read here."""
    for other in others:
        refuse_agent_shell("learn STATE_FOLDER")
        with state_lock(home), open_store(home) as store:
            result.problems += _import_events(store, other)


def import_the_rest(home: Home, config: Config, files: list[str], others: list[Home], result: ImportResult) -> None:
    """Takes in the signals of those `files` that hold any, and then the decisions of the other state folders."""
    forgotten = [signal for path in files for signal in import_signals(home, config, Path(path), result)]
    roots = {other.root for other in others}
    result.skipped = [path for path in files if path not in result.files and Path(path).parent not in roots]
    if others:
        with state_lock(home), open_store(home) as store:
            for other in others:
                _import_decisions(home, other, result)
                _import_unscored(store, other)
            deleted = finish_deleting(store, load_proposals(home), recorded_tombstones(store), forgotten)
        result.state_folders, result.deleted = len(others), deleted.signals
        result.problems += deleted.remarks


def _import_unscored(store: Store, other: Home) -> None:
    """Notes which of the sessions that were read elsewhere are unscored there, and which no longer are."""
    ours, theirs = Unscored(store.home), Unscored(other)
    elsewhere = set(store.session_ids()) - {cursor.session_id for cursor in load_cursors(store).values()}
    unscored = {session for session in elsewhere if session in theirs}
    scored = [session for session in elsewhere - unscored if session in ours and store.stored(Quality, session)]
    ours.change(add=unscored, remove=scored)


def _is_state(store: Store, root: Path) -> bool:
    """Whether it is a state folder. The content decides, since hosts have a rules/ or an events.jsonl too."""
    other = Home(root)
    if any(index.path_of(other, name).is_file() for name in index.SIGNAL_FILES.values()):
        return True
    projects = Projects(store.home, keep=False)
    rules = load_rules(other, projects)
    has_events = any(read_events(store, path) for path in event_files(root))
    return bool(rules.active or rules.retired or has_events or load_proposals(other, projects=projects).all)


def _import_events(store: Store, other: Home) -> list[str]:
    """Takes in its projects and events, and returns the problems."""
    Projects(store.home).add_from(other)
    recorded_tombstones(store)  # ours are put right by the events that follow them, which must be ours too
    events = [event for path in event_files(other.root) for event in read_events(store, path) if _travels(event)]
    clears = [event for event in events if event.type == "clear"]
    # A clear deletes here the sessions that it deleted there. An earlier release did not note which they were.
    unsure = [event for event in clears if not event.turns and store.has_signals_before(event.timestamp)]
    add_events(store, [replace(e, via=IMPORTED) if e.turns else e for e in clears if e not in unsure])
    add_events(store, [event for event in events if event.type == "forget"])
    tombstones = recorded_tombstones(store)
    add_events(store, [event for event in events if event.type != "clear" and not tombstones.is_event_deleted(event)])
    return [
        f"{other.root}: its `mood clear` of {event.timestamp:%Y-%m-%d} does not say which sessions it deleted, so "
        "it was not applied here"
        for event in unsure
    ]


def _travels(event: Event) -> bool:
    """Whether an event holds here too. That machine's analytics, retention and exports stay its own."""
    if event.type == "clear":
        return (event.before or event.timestamp) >= event.timestamp
    return event.via != "export" and (event.type not in ("off", "on") or bool(event.session_id))


def _import_decisions(home: Home, other: Home, result: ImportResult) -> None:
    projects = Projects(home)
    rules, proposals = load_rules(other, projects), load_proposals(other, *STATUSES[1:], projects=projects)
    result.problems += [*rules.problems, *proposals.broken.values()]
    clashes, queue = projects.clashes_with(other), load_proposals(home, projects=projects)
    for rule in (*rules.retired, *rules.active):  # the retired first, since they make room
        try:
            result.rules += _import_rule(queue, _kept_apart(rule, clashes), result, is_retired=rule in rules.retired)
        except MoodloopError as error:
            result.problems.append(f"{rule.path} was not taken in: {error}")
    _import_proposals(queue, [_kept_apart(proposal, clashes) for proposal in proposals.all], result)


def _kept_apart(theirs: D, clashes: Mapping[tuple[str, str], tuple[str, str]]) -> D:
    """The document, with a free id if needed: two machines may have different repositories at one path."""
    if not (clash := clashes.get((theirs.id, theirs.meta.scope))):
        return theirs
    fields = {"id": clash[0], "scope": clash[1]}
    path = theirs.path.with_name(clash[0] + theirs.path.name.removeprefix(theirs.id))
    meta = theirs.meta.model_copy(update=fields)
    return type(theirs)(path, with_fields(theirs.text, fields), meta, theirs.body, clash[1], unfit=theirs.unfit)


def _import_rule(queue: ProposalQueue, theirs: Rule, result: ImportResult, is_retired: bool) -> bool:
    """Takes in one rule, and returns whether anything changed."""
    home, rules = queue.home, load_rules(queue.home, queue.projects)
    if problem := rules.problem_with(theirs.id):
        raise MoodloopError(problem)
    if ours := rules.in_force(theirs.id):
        is_same_approval = (ours.meta.approved, ours.rule) == (theirs.meta.approved, theirs.rule)
        if is_retired and is_same_approval:
            move_to_retired(home, ours, theirs.meta.retired_reason)
            return True
        if is_retired or ours.rule != theirs.rule:
            raise MoodloopError(f"rule {ours.id} stays as you approved it here")
        return False
    if any(rule.id == theirs.id for rule in rules.retired):
        return False
    if is_retired:
        write_atomically(home.retired_rules / theirs.path.name, theirs.text)
        return True
    # Where the project lies in another folder, the same rule or proposal has another id.
    approved = theirs.meta.approved.replace(microsecond=0)  # a retirement is dated to the second
    retired_since = (rule for rule in rules.retired if rule.meta.retired and rule.meta.retired >= approved)
    if any((rule.rule, rule.scope) == (theirs.rule, theirs.scope) for rule in (*rules.active, *retired_since)):
        return False
    for aside in queue.having("rejected", "deferred"):
        is_twin = (aside.meta.pattern, aside.scope) == (theirs.meta.pattern, theirs.scope) and not theirs.meta.replaces
        if aside.id == theirs.id or is_twin:
            raise MoodloopError(f"you put {aside.id} aside here; `moodloop approve {aside.id}` changes that")
    # A folder may be anyone's, and only the person at this machine makes a rule block.
    on_breach = "remind" if theirs.meta.on_breach == "block" else theirs.meta.on_breach
    meta = theirs.meta.model_copy(update={"scope": theirs.scope, "on_breach": on_breach})
    write_rule(home, meta, theirs.rule, queue.projects)
    if on_breach != theirs.meta.on_breach:
        how = f"run `moodloop rules set {meta.id} --on-breach block`"
        result.problems.append(f"rule {meta.id} blocks there and only reminds here; to make it binding, {how}")
    return True


def _import_proposals(queue: ProposalQueue, decided: list[Proposal], result: ImportResult) -> None:
    rules, now = load_rules(queue.home, queue.projects), datetime.now(UTC)
    approved = {rule.id for rule in (*rules.active, *rules.retired)}
    for theirs in decided:
        meta, own = theirs.meta, queue.by_id.get(theirs.id)
        made_a_rule = theirs.status == "applied" and (meta.action in MAKES_A_RULE or theirs.id in approved)
        is_over = theirs.status == "deferred" and meta.is_due(now)
        if made_a_rule != (theirs.id in approved) or is_over or (own and own.status != "pending"):
            continue
        if broken := next((text for path, text in queue.broken.items() if path.name.startswith(theirs.id)), None):
            result.problems.append(f"{theirs.path} was not taken in: {broken}")
            continue
        if own:  # it may have been edited here
            fields = {"decided": meta.decided, "reason": meta.reason or None, "until": meta.until}
            queue.move(own, theirs.status, **fields)
        else:
            queue.write(queue.home.proposals / theirs.status / theirs.path.name, theirs.text)
        # The next analysis makes them again, if the decision leaves room.
        queue.withdraw(alike for alike in queue.all if alike.meta.pattern == meta.pattern)
        result.decisions += not made_a_rule
