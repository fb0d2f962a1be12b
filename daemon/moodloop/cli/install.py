"""What `install` does: it says what will change and what will be recorded, asks, and connects."""

from moodloop.cli.hosts import HOST_NAMES
from moodloop.cli.offer import offer_after_install
from moodloop.cli.output import confirm, say, short_path
from moodloop.errors import MoodloopError
from moodloop.hosts import Host, detected_hosts, installer
from moodloop.hosts.blocking import edits_for, has_hook
from moodloop.install.changes import Change, changes_to_install, clear_up_killed_run, has_ours, install, is_connected
from moodloop.privacy.analytics import set_analytics
from moodloop.store.config import Config, load_config
from moodloop.store.home import Home
from moodloop.store.rules import load_rules


def run_install(home: Home, hosts: list[Host], yes: bool, analytics: bool | None) -> None:
    config = load_config(home)
    if not (hosts := hosts or detected_hosts()):
        raise MoodloopError(f"found no coding agent on this machine; name one of {', '.join(HOST_NAMES)}")
    recording = config.analytics is not False if analytics is None else analytics

    plan = _plan(home, hosts)
    if not any(plan.values()) and config.analytics is recording:
        say(f"Already connected to {', '.join(plan)}. Nothing was changed.")
        return
    _show_plan(plan)
    _show_recording(home, config, recording)
    if not yes:
        confirm("\nGo ahead?", default=True)
        plan = _plan(home, hosts)  # a running host may have saved its settings meanwhile

    unguarded = [host for host in hosts if is_connected(installer(host).edits()) and not has_hook(host)]
    install(home, [change for changes in plan.values() for change in changes])
    set_analytics(home, on=recording)
    say("\nConnected.", bold=True)
    for host in hosts:
        step = installer(host).NEXT_STEP if plan[host.title] else ""
        if host in unguarded and has_hook(host):
            first = installer(host).AFTER_NEW_HOOK
            step = f"for blocks to take effect, {first}." if first else "blocks take effect from now on."
        _show_next_step(host, step)
    say("In the footer, j, f and d stand for the agent's joy, frustration and desperation. `/mood why` explains them.")
    say("`moodloop doctor` checks the connection, and `moodloop uninstall` undoes it.")
    if recording and not yes:
        offer_after_install(home, config)


def _plan(home: Home, hosts: list[Host]) -> dict[str, list[Change]]:
    """The changes that each host needs, by its title."""
    rules = load_rules(home).active
    try:
        clear_up_killed_run(home, [edit for host in hosts for edit in installer(host).edits()])
        return {host.title: changes_to_install(edits_for(host, rules)) for host in hosts}
    except MoodloopError as error:
        raise MoodloopError(f"{error}. Nothing was changed.") from error


def _show_plan(plan: dict[str, list[Change]]) -> None:
    for title, changes in plan.items():
        say(title + ("" if changes else ": already connected"), bold=True)
        for change in changes:
            verb = "update" if change.is_update else "add to" if change.edit.path.exists() else "create"
            say(f"{short_path(change.edit.path)}: {change.edit.what}", f"  {verb} ")


def _show_recording(home: Home, config: Config, recording: bool) -> None:
    say("\nWhat will be recorded", bold=True)
    if not recording:
        lines = ["No history: you get the footer alone. `moodloop install --analytics` changes that."]
    else:
        lines = [
            "For each turn, mood values and the names of what went wrong; for each edit, the file's name and a "
            "score; your ratings. No replies and no tool output.",
            "The same for the past sessions that your agents still keep.",
        ]
        if config.keep_excerpts:
            lines.append(
                "Up to 300 characters of each complaint, standing order or recurring request, with secrets removed."
            )
        leaves = "is sent only to the model that you chose" if config.uses_a_model else "is sent nowhere"
        lines.append(f"It is kept in {short_path(home.root)}, and {leaves}.")
    if config.mood_tag:
        lines.append("The agent is asked to end each reply with a short mood tag.")
    for line in lines:
        say(line, "  - ")


def _show_next_step(host: Host, step: str) -> None:
    if step:
        say(f"{host.title}: {step}", "  - ")
    for problem, fix in installer(host).obstacles():
        say(f"{host.title}: {problem}; {fix}.", "  - ")
    for edit in installer(host).edits():
        if not has_ours(edit):
            say(f"{host.title}: {short_path(edit.path)} is your own, and was left as it is.", "  - ")
