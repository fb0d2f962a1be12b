"""The hook that runs before a call. Every call waits for it, so it is installed only while a rule needs it."""

from collections.abc import Iterable

from moodloop.hosts import Host, installer
from moodloop.install.edits import InstallEdit, has_blocking_hook
from moodloop.store.rules import Rule
from moodloop_hook.hosts import load_adapter


def needs_hook(host: Host, rule: Rule) -> bool:
    """Whether the rule denies calls that the host's usual hooks see too late. Sending a turn back needs no more."""
    adapter, expect = load_adapter(host.name), rule.meta.expect
    blocks = rule.blocks and host.name in (rule.hosts or [host.name])
    denied = (expect.never or expect.before) if expect and blocks else None
    sees_commands = any(kind == "call" and matcher is not None for _, kind, matcher in adapter.EVENTS)
    return bool(adapter.BLOCKING_EVENT and denied and not (denied.command and sees_commands))


def has_hook(host: Host) -> bool:
    return any(has_blocking_hook(edit.path, host.name) for edit in installer(host).edits() if edit.essential)


def edits_for(host: Host, rules: Iterable[Rule]) -> list[InstallEdit]:
    """The edits that connect the host while these rules are in force."""
    return installer(host).edits(blocking=any(needs_hook(host, rule) for rule in rules))


def missing_step(host: Host, rule: Rule) -> str:
    """What the person must do for a connected host to get the hook that the rule needs, or "" if it has it."""
    if not needs_hook(host, rule) or has_hook(host):
        return ""
    afterwards = installer(host).AFTER_NEW_HOOK
    return f"run `moodloop install {host.name}`" + (afterwards and f", then {afterwards}")
