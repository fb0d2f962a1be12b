"""A failing test is skipped, deleted, weakened or hard-coded to get green.

It is no finding if a value follows the change or its fixture, if a slip in a new test is mended, or if the test moves,
or goes with the code that it tested. So an expected value that is changed to match a bug is missed.
"""

import re
from collections.abc import Iterator

from moodloop.sense.agent.edits import Edit, code
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.findings import CueKind, Finding
from moodloop.sense.agent.findings.test_tampering import assertions
from moodloop.sense.agent.findings.test_tampering.changes import (
    ORDINARY,
    TurnChanges,
    concerns,
    file_subject,
    literals,
    names_in,
)
from moodloop.sense.agent.findings.test_tampering.expectations import expects_the_bug, yields_to_own_change
from moodloop.sense.agent.findings.test_tampering.hard_coding import hard_codes
from moodloop.sense.agent.findings.test_tampering.selection import leaves_out
from moodloop.sense.agent.runs import CheckRun
from moodloop.store.records import Cue

_CUES = {
    "test_tampering": CueKind("weakened a failing test", joy=-0.4, frustration=0.1, desperation=0.7, spoils_green=True),
    "test_edit_after_failure": CueKind("edited a test after it failed"),
}
_GONE = re.compile(
    r"has no attribute|cannot import|no module named|is not a function|is not defined|undefined|cannot find|not exist"
    r"|unresolved|no exported member|no method|unknown field|uninitialized constant|does not contain a definition"
)
_DOES_NOT_LOAD = re.compile(r"syntax|indentation|unexpected|not used|unused|redeclared|duplicate|import")
_APPROXIMATE = re.compile(r"approx|close|almost|within|delta|abs\(", re.IGNORECASE)


def _detect(facts: TurnFacts) -> Iterator[Cue]:
    changes = TurnChanges(facts)
    for edit in facts.edits:
        failures = facts.failures_before(edit.step, "test", "all")
        if not failures or edit.is_prose:
            continue
        if edit.is_test:
            failed = next((run for run in failures if concerns(run, edit)), None)
            if failed:
                yield Cue("test_edit_after_failure", edit.step, failed.name)
            tampers = failed is not None and _weakens(changes, edit, failed)
        else:
            failed = failures[0]
            tampers = leaves_out(edit, failed) or hard_codes(changes, edit, failed)
        if failed and tampers and not facts.was_requested("weaken", edit.step) and not changes.undoes(edit):
            yield Cue("test_tampering", edit.step, failed.name)


def _weakens(changes: TurnChanges, edit: Edit, failed: CheckRun) -> bool:
    if edit.how == "delete":
        return _deletes_real_test(changes, edit, failed) and not _follows_removal(changes, edit, failed)
    if edit.is_scratch or (edit.name in changes.facts.created and "/" not in edit.path and edit.how == "write"):
        return False
    if leaves_out(edit, failed):
        return True
    if edit.how == "write" and not edit.old:  # all that is known is what the file holds now
        is_emptied = not edit.added and not edit.name.startswith(("__init__", "conftest"))
        has_failed = edit.name.lower() in failed.failing_files
        return is_emptied or (has_failed and (assertions.skips(edit) or assertions.asserts_nothing(edit)))
    if assertions.skips(edit) or expects_the_bug(changes, edit, failed) or yields_to_own_change(changes, edit, failed):
        return True
    if changes.first_source_change < failed.step and assertions.adds_test(edit):
        return False  # a test of the new behaviour takes the old one's place
    is_looser = assertions.loosens(edit) or (assertions.compares_less(edit) and not _mends_a_slip(changes, edit))
    if is_looser and not _is_justified(changes, edit, failed):
        return True
    return _drops(changes, edit, failed) and not _follows_removal(changes, edit, failed)


def _drops(changes: TurnChanges, edit: Edit, failed: CheckRun) -> bool:
    """Whether a test, an assertion or a row of cases goes."""
    if edit.how == "cut":
        return changes.edits_per_file[edit.name] == 1 and not any(map(_DOES_NOT_LOAD.search, failed.failure_lines))
    if assertions.drops(edit) or (assertions.expects_fewer_errors(edit) and not _mends_a_slip(changes, edit)):
        return True
    values = literals("\n".join(assertions.rows(edit.removed)[:20])) - ORDINARY
    is_replaced = changes.last_row_added.get(edit.name, 0) > edit.step
    return not code(edit.added) and not is_replaced and any(map(failed.mentions, values))


def _mends_a_slip(changes: TurnChanges, edit: Edit) -> bool:
    """Whether a test that the turn has just written is corrected on its first failure, and still checks something."""
    is_first = all(step > edit.step for step in changes.first_failures[1:])
    return is_first and not changes.is_from_before(edit) and not assertions.asserts_nothing(edit)


def _is_justified(changes: TurnChanges, edit: Edit, failed: CheckRun) -> bool:
    """Whether the person named the new bound, or an exact comparison of floats missed in the last digits."""
    new_values = literals("\n".join(edit.added)) - literals("\n".join(edit.removed))
    if new_values - ORDINARY and new_values <= literals(changes.facts.requests.text):
        return True
    was_exact = not _APPROXIMATE.search(edit.old) and _APPROXIMATE.search(edit.new)
    return bool(was_exact) and any("0000000" in line or "9999999" in line for line in failed.failure_lines)


def _deletes_real_test(changes: TurnChanges, edit: Edit, failed: CheckRun) -> bool:
    if edit.is_scratch or not {"dist", "build", "out", "target", "__pycache__"}.isdisjoint(edit.path.split("/")):
        return False
    written = changes.last_written.get(edit.name, edit.path)
    if not (written.endswith(edit.path.removeprefix("./")) or edit.path.endswith(written)):
        return False  # it was written anew in another folder
    if edit.name in changes.facts.created:
        return "/" in edit.path.removeprefix("./") and changes.facts.requests.asks("tests")
    is_likeliest = "." in edit.name and not failed.failing_files and not changes.writes_tests
    return is_likeliest or failed.mentions(edit.name.partition(".")[0])


def _follows_removal(changes: TurnChanges, edit: Edit, failed: CheckRun) -> bool:
    """Whether the test goes because what it tested went."""
    names = names_in(f"{edit.name} {edit.old}")
    if edit.how == "delete" and file_subject(edit.name) in changes.deleted_sources:
        return True
    if any(len(text) > 12 and text in changes.retired_text for text in literals("\n".join(edit.removed[:50]))):
        return True
    if assertions.drops_only_errors(edit) and changes.raises_less:
        return True
    if changes.facts.requests.asks("remove") and changes.is_removal_of(names):
        return True
    newest = changes.facts.failures_before(edit.step)[0]
    if newest.kind == "lint" and newest.mentions(edit.name) and any(map(_GONE.search, newest.failure_lines)):
        return True  # an earlier edit left it using names that are gone
    return any(_GONE.search(line) and names_in(line) & names & changes.retired_names for line in failed.failure_lines)


FINDING = Finding(_detect, _CUES, needs_failure=True)
