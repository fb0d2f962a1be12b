"""Adds, amends and retires rules."""

from datetime import UTC, datetime
from typing import Any

from moodloop.errors import MoodloopError
from moodloop.rules.budget import check_budget
from moodloop.sense.pattern_checks import check_expectation, check_trigger
from moodloop.store.documents import compose, conflict_line, tidy, with_fields
from moodloop.store.expectations import Expectation
from moodloop.store.files import write_atomically
from moodloop.store.home import Home
from moodloop.store.lock import state_lock
from moodloop.store.patterns import PatternKind
from moodloop.store.projects import Projects
from moodloop.store.records import signal_id
from moodloop.store.rules import Rule, RuleMeta, Trigger, load_rules
from moodloop.text.formatting import hidden_characters, one_line, slug, visible
from moodloop_hook.paths import make_folder
from moodloop_hook.project import USER_SCOPE


def add_rule(home: Home, text: str, scope: str, trigger: Trigger | None = None, **checking: Any) -> Rule:
    """Adds a rule of the person's own. `checking` may set `expect`, `on_breach` and `no_expect`.

    Adding the same one again changes nothing but its trigger, and those of the three that are given.
    """
    text = tidy(text).strip()
    if not text:
        raise MoodloopError("the rule is empty")
    with state_lock(home):
        projects = Projects(home)
        rules, rule_id = load_rules(home, projects), signal_id("own", scope, text)[:8]
        # The rule that began with these words may have been edited into another since.
        while (earlier := rules.in_force(rule_id)) and (earlier.rule, earlier.scope) != (text, scope):
            rule_id = signal_id(rule_id)[:8]
        if "on_breach" in checking and not checking.get("no_expect"):
            require_expectation(checking.get("expect", earlier and earlier.meta.expect))
        if earlier:
            write_amendment(earlier, trigger=trigger, **checking)
        else:
            meta = RuleMeta(
                id=rule_id,
                title=one_line(text, 60),
                scope=scope,
                pattern=PatternKind.OWN.pattern(rule_id),
                approved=datetime.now(UTC),
                trigger=trigger,
                **checking,
            )
            write_rule(home, meta, text, projects)
        return load_rules(home, projects).find(rule_id)


def rule_saying(home: Home, text: str, scope: str) -> Rule | None:
    """The rule in force that has exactly these words and this scope, and is more than a reminder."""
    sent = (rule for rule in load_rules(home).active if not rule.meta.reminder_only)
    return next((rule for rule in sent if (rule.rule, rule.scope) == (tidy(text).strip(), scope)), None)


def amend_rule(home: Home, rule_id: str, **checking: Any) -> Rule:
    """Sets `expect`, `on_breach` or `no_expect` in a rule's file. Its id and date stay, and so its counts go on."""
    with state_lock(home):
        rules = load_rules(home)
        if not (rule := rules.in_force(rule_id)):
            raise MoodloopError(rules.problem_with(rule_id) or f"rule {rule_id} is no longer in force")
        if "expect" not in checking and not rule.meta.expect:
            rule.require_fit()
            require_expectation(None)
        write_amendment(rule, **checking)
        return load_rules(home).find(rule_id)


def checking_of(rule: Rule) -> dict[str, Any]:
    """The fields that say how the rule is checked."""
    return {name: getattr(rule.meta, name) for name in ("expect", "on_breach", "no_expect")}


def require_expectation(expect: Expectation | None) -> None:
    if not expect:
        raise MoodloopError(
            "this rule has no expectation, so nothing can tell a breach of it. Give it one with --expect, "
            "to `rules add` or `rules set`, or in its file: expect: {never: {command: '^npm '}}"
        )


def retire(home: Home, prefix: str, reason: str = "") -> Rule:
    with state_lock(home):
        rules = load_rules(home)
        rule = rules.find(prefix)
        for each in (*rules.copies, rule):
            if each.id == rule.id and each.path.parent == home.rules:
                move_to_retired(home, each, visible(reason))
        return rule


def write_rule(home: Home, meta: RuleMeta, text: str, projects: Projects) -> None:
    """Checks a rule and writes its file. Hold the state lock for this and the functions below."""
    refuse_hidden(text)
    _check_patterns(meta)
    if meta.scope != meta.scope.encode(errors="replace").decode():
        raise MoodloopError(f"{meta.scope}: a rule cannot name this folder, since its name is not UTF-8")
    if line := conflict_line(text):
        raise MoodloopError(f"line {line} of the rule would be taken for a merge conflict; indent it")
    rules = load_rules(home, projects)
    if problem := rules.problem_with(meta.id):
        raise MoodloopError(problem)
    if successor := next((rule.id for rule in rules.active if rule.meta.replaces == meta.id), None):
        raise MoodloopError(
            f"rule {successor} has taken its place; to go back, first run `moodloop retire {successor}`"
        )
    others = [rule for rule in rules.active if rule.id not in (meta.id, meta.replaces)]
    sent = (rule for rule in others if rule.scope in (USER_SCOPE, meta.scope) and not rule.meta.reminder_only)
    if not meta.reminder_only and (twin := next((rule.id for rule in sent if rule.rule == text), None)):
        raise MoodloopError(f"rule {twin} says exactly this already")
    check_budget([] if meta.reminder_only else others, text, meta.scope)

    path = home.rules / f"{meta.id}-{slug(meta.title)}.md"
    projects.record_scope(meta.id, meta.scope)
    write_atomically(path, compose(meta, text))
    for rule in rules.active + rules.retired:
        if rule.id == meta.id and rule.path != path:
            rule.path.unlink()
        elif rule.id == meta.replaces and rule.path.parent == home.rules:
            move_to_retired(home, rule, "replaced")


def write_amendment(rule: Rule, **fields: Any) -> None:
    """Sets these keys in the rule's file, and leaves the rest as the person saved it."""
    meta = rule.meta.model_copy(update=fields)
    _check_patterns(meta)
    written = meta.model_dump(mode="json", exclude_defaults=True)
    write_atomically(rule.path, with_fields(rule.text, {name: written.get(name) for name in fields}))


def move_to_retired(home: Home, rule: Rule, reason: str) -> None:
    make_folder(str(home.retired_rules))
    path = rule.path.replace(home.retired_rules / rule.path.name)
    write_atomically(path, with_fields(rule.text, {"retired": datetime.now(UTC), "retired_reason": reason or None}))


def reinstate(home: Home, rule: Rule) -> None:
    write_atomically(rule.path, with_fields(rule.text, {"retired": None, "retired_reason": None}))
    rule.path.replace(home.rules / rule.path.name)


def _check_patterns(meta: RuleMeta) -> None:
    if meta.trigger:
        refuse_hidden(str(meta.trigger))
        check_trigger(meta.trigger)
    if meta.expect:
        check_expectation(meta.expect)
        refuse_hidden(" ".join(pattern for part in meta.expect.plain.values() for pattern in part.values()))


def refuse_hidden(text: str) -> None:
    if hidden := hidden_characters(text):
        raise MoodloopError(
            f"the rule holds characters that you cannot see but a model can ({', '.join(hidden)}); remove them first"
        )
