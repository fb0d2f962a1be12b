"""Whether each host is connected, can deny a call, and is being heard."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from moodloop.doctor.diagnosis import Diagnosis, ago, read_trace
from moodloop.errors import MoodloopError
from moodloop.hosts import INSTALL_ORDER, Host, detected_hosts, installer
from moodloop.hosts.blocking import has_hook, missing_step, needs_hook
from moodloop.hosts.transcripts import READERS, find_transcripts
from moodloop.install.changes import changes_to_install, clear_up_killed_run, has_ours
from moodloop.install.receipts import receipt_file
from moodloop.store.files import modified
from moodloop.store.home import Home
from moodloop.store.records import Reading
from moodloop.store.rules import Rule, load_rules
from moodloop.text.formatting import count
from moodloop_hook.trace import last_event_file

# A transcript grows with no event during a long turn, and in a session that began before the install.
_QUIET_AFTER_EVENT = timedelta(hours=1)
_QUIET_AFTER_INSTALL = timedelta(minutes=1)
_ENOUGH_REPLIES = 5


def check_hosts(home: Home, tagged: Sequence[Reading]) -> Iterator[Diagnosis]:
    """The rows for each host. `tagged` holds the recent readings of which a tag is expected."""
    present = detected_hosts()
    if not present:
        fix = "install one, then run `moodloop install`; if its folder is unusual, set its variable first"
        yield Diagnosis("hosts", "warning", "no coding agent was found, so nothing is being recorded", fix)
    for host in INSTALL_ORDER:
        if host not in present:
            yield Diagnosis(host.name, "ok", "not found on this machine")
            continue
        try:
            yield from _check_host(home, host, [reading for reading in tagged if reading.host == host.name])
        except MoodloopError as error:
            yield Diagnosis(host.name, "problem", str(error), "correct that file")


def _check_host(home: Home, host: Host, readings: list[Reading]) -> Iterator[Diagnosis]:
    install = f"moodloop install {host.name}"
    edits = installer(host).edits(blocking=has_hook(host))
    clear_up_killed_run(home, edits)
    missing = changes_to_install(edits)
    hooks = next(edit for edit in edits if edit.essential)
    if not has_ours(hooks):
        yield Diagnosis(host.name, "warning", "not connected", install)
        return
    obstacles = installer(host).obstacles()
    for detail, fix in obstacles:
        yield Diagnosis(host.name, "warning", f"connected, but {detail}", fix)
    if missing:
        detail = f"connected, but {missing[0].edit.path} is not as this copy of moodloop would write it"
        yield Diagnosis(host.name, "warning", detail, install)
    elif not obstacles:
        yield Diagnosis(host.name, "ok", "connected")
    yield from _check_blocks(host, load_rules(home).active)

    since = modified(receipt_file(home, hooks.path.resolve())) or modified(hooks.path) or datetime.now(UTC)
    fix = obstacles[0][1] if obstacles else f"run `{install}`, then restart {host.title}"
    yield _check_events(home, host, since, fix)
    if replies := [reading for reading in readings if reading.timestamp >= since and not reading.headless]:
        yield _check_tags(host, replies)


def _check_blocks(host: Host, rules: list[Rule]) -> Iterator[Diagnosis]:
    name = f"{host.name} blocks"
    if waiting := [rule for rule in rules if missing_step(host, rule)]:
        detail = f"{count(len(waiting), 'rule')} ({', '.join(rule.id for rule in waiting)}) cannot deny a call yet"
        yield Diagnosis(name, "warning", detail, missing_step(host, waiting[0]))
    elif has_hook(host) and not any(needs_hook(host, rule) for rule in rules):
        detail = "a hook still runs before tool calls, though no rule needs it now"
        yield Diagnosis(name, "warning", detail, f"`moodloop install {host.name}` takes it out")


def _check_events(home: Home, host: Host, connected: datetime, fix: str) -> Diagnosis:
    name = f"{host.name} events"
    last = read_trace(last_event_file(str(home.root), host.name))
    heard = f"last event {ago(last[0])} ({last[1]})" if last else "no event yet"
    quiet_until = max(connected + _QUIET_AFTER_INSTALL, last[0] + _QUIET_AFTER_EVENT if last else connected)
    folders = READERS[host.name].folders()
    newest = max((each.modified_ns / 1e9 for folder in folders for each in find_transcripts(folder)), default=0)
    if newest > quiet_until.timestamp():
        used = ago(datetime.fromtimestamp(newest, UTC))
        return Diagnosis(name, "problem", f"{heard}, though {host.title} was last used {used}", fix)
    return Diagnosis(name, "ok", heard if last else f"{heard}, and no session either")


def _check_tags(host: Host, replies: list[Reading]) -> Diagnosis:
    name = f"{host.name} tags"
    share = sum(reading.self_report is not None for reading in replies) / len(replies)
    detail = f"{share:.0%} of the last {count(len(replies), 'reply', 'replies')} had a mood tag"
    if share < 0.5 and len(replies) >= _ENOUGH_REPLIES:
        fix = "this model ignores the request; readings work without it, and `mood_tag = false` saves the tokens"
        return Diagnosis(name, "warning", detail, fix)
    return Diagnosis(name, "ok", detail)
