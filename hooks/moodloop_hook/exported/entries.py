"""The form that exported rules have in an instruction file. `export` and the hook both read it from here.

<!-- moodloop check a1,b2 {…} -->   the trigger and expectation of those rules, which the hook never acts on
<!-- moodloop also b2 -->           one for each further person who exported the same words
<!-- moodloop rule a1 -->
- The rule, with any further lines indented.
"""

from moodloop_hook.exported import MARKER_START

CONFLICT_START = "<<<<<<< "
CHECK_START = "<!-- moodloop check "

_ALSO_START = "<!-- moodloop also "
_BULLETS = ("- ", "* ", "+ ")


class ExportedRule:
    """Lines `start` to `end` of a file: the markers, and from `item_start` on the list item, if it is still there."""

    def __init__(self, ids: list[str], checks: dict[str, str], start: int, item_start: int, end: int) -> None:
        self.ids, self.start, self.item_start, self.end = ids, start, item_start, end
        self.checks = checks  # by id. One that is not in `ids` was left behind by an entry that stood above.


def markers(ids: list[str], checks: dict[str, str]) -> list[str]:
    """The lines above an item. The first id stands next to it, where scripts look for one."""
    owners: dict[str, list[str]] = {}
    for rule_id in filter(checks.get, ids):
        owners.setdefault(checks[rule_id], []).append(rule_id)
    return [
        *(f"{CHECK_START}{','.join(same)} {check} -->" for check, same in owners.items()),
        *(f"{_ALSO_START}{rule_id} -->" for rule_id in ids[1:]),
        f"{MARKER_START}{ids[0]} -->",
    ]


def checks_in(line: str) -> dict[str, str]:
    """The check that this line holds, as it is written, under each of its ids."""
    if not (line.startswith(CHECK_START) and line.rstrip().endswith("-->")):
        return {}
    ids, _, check = line.rstrip()[len(CHECK_START) : -len("-->")].partition(" ")
    return dict.fromkeys(ids.split(","), check.strip())


def wording(text: str) -> str:
    """The words, apart from what `export` escapes and the layout that a formatter may change."""
    lines = (line.strip() for line in text.replace("\\<!--", "<!--").replace("`", "").split("\n"))
    words = (word for line in lines for word in _without_bullets(line).split())
    return " ".join(words).replace("_", "*").replace("\\*", "*")


def live_items(text: str) -> set[str]:
    """The wording of each exported rule. None count in a file with a merge conflict."""
    lines = text.split("\n")
    entries, prose = parse(lines)
    if any(lines[at].startswith(CONFLICT_START) for at in prose):
        return set()
    return {wording("\n".join(lines[entry.item_start : entry.end])) for entry in entries} - {""}


def parse(lines: list[str]) -> tuple[list[ExportedRule], list[int]]:
    """The entries, and the numbers of the other lines that are in no code fence, comment or front matter."""
    prose: list[int] = []
    entries, at = [], 0
    while at < len(lines):
        below = _below_extra_markers(lines, at) if lines[at].startswith((_ALSO_START, CHECK_START)) else at
        if lines[at].startswith("<!--") and (entry := _entry_at(lines, at, below)):
            entries.append(entry)
            at = entry.end
        elif below > at:  # they have lost their rule
            prose += range(at, below)
            at = below
        elif end := _block_end(lines, at):
            at = end
        else:
            prose.append(at)
            at += 1
    return entries, prose


def _below_extra_markers(lines: list[str], at: int) -> int:
    while at < len(lines) and (_id_at(lines, at, _ALSO_START) or checks_in(lines[at])):
        at = _next_filled(lines, at)
    return at


def _entry_at(lines: list[str], start: int, at: int) -> ExportedRule | None:
    """The entry that begins at `start`, if its own marker is at `at`."""
    if not (first := _id_at(lines, at, MARKER_START)):
        return None
    others = [other for above in range(start, at) if (other := _id_at(lines, above, _ALSO_START))]
    checks = {rule_id: check for line in lines[start:at] for rule_id, check in checks_in(line).items()}
    item_start = _next_filled(lines, at)  # formatters may add a blank line
    if item_start == len(lines) or not lines[item_start].lstrip(" ").startswith(_BULLETS):
        return ExportedRule([first, *others], checks, start, at + 1, at + 1)
    last = item_start
    while (at := _next_filled(lines, last)) < len(lines) and lines[at].startswith(("  ", "\t")):
        last = at
    return ExportedRule([first, *others], checks, start, item_start, last + 1)


def _id_at(lines: list[str], at: int, opening: str) -> str:
    line = lines[at].rstrip() if at < len(lines) else ""
    rule_id = line[len(opening) : -len(" -->")]
    return rule_id if line == f"{opening}{rule_id} -->" and " " not in rule_id else ""


def _next_filled(lines: list[str], after: int) -> int:
    return next((at for at in range(after + 1, len(lines)) if lines[at].strip()), len(lines))


def _block_end(lines: list[str], start: int) -> int:
    """The line after the code fence, comment or front matter that opens here, or 0 if none does."""
    line, later = lines[start].lstrip("\ufeff").strip(), range(start + 1, len(lines))
    opening = _without_bullets(line)
    fence = opening[: len(opening) - len(opening.lstrip(opening[:1]))]
    if fence.startswith(("```", "~~~")) and "`" not in opening[len(fence) :]:
        ends = (at for at in later if lines[at].strip().startswith(fence) and not lines[at].strip().strip(fence))
    elif line.startswith("<!--") and "-->" not in line:
        ends = (at for at in later if "-->" in lines[at] and "<!--" not in lines[at])
    elif start == 0 and line == "---":
        return next((at + 1 for at in later if lines[at].strip() == "---"), 0)
    else:
        return 0
    return next(ends, len(lines) - 1) + 1


def _without_bullets(line: str) -> str:
    while line.startswith(_BULLETS):
        line = line[2:].lstrip()
    return line
