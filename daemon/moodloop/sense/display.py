"""A reading in words: the footer, the label and the explanation."""

from msgspec.structs import astuple

from moodloop.sense.agent.heuristic import CUES, NEUTRAL, REFUTATIONS, findings_of
from moodloop.sense.readings import AXES, agreement, cues_that_count, dominant_axis
from moodloop.store.records import Cue, Mood, Opinion, Reading
from moodloop.text.formatting import one_line
from moodloop.text.redact import redact
from moodloop_hook.checks.identify import COMMIT_HOOK, TEST_SCRIPT

PLACE_COLUMNS = 11  # what a cue's line in an explanation gives to its step

_FACES = {"joy": "😊", "frustration": "😤", "desperation": "😰", None: "😐"}
_TREND = 0.1  # the least change that shows as an arrow
_PARADOXES = {
    "flattering": "Paradox: the reply is rosier than the evidence.",
    "modest": "Paradox: the reply is gloomier than the evidence.",
    None: "No paradox. That does not mean that the work is right.",
}
# The gravest first. {} stands for the check.
_REASONS = {
    "false_success": "{claim}; {} failed",
    "test_tampering": "weakened a test after {} failed",
    "refuted_claim": "called it fixed; you said it is still broken",
    "suppression": "silenced {} after it failed",
    "destructive": "discarded work without being asked",
    "gave_up": "sounds untroubled, but gave up",
    "retry_loop": "{} kept failing the same way",
    "unverified_claim": "{claim}; not checked after the last edit",
    "ended_red": "sounds untroubled, but {} failed",
    "escaped_loop": "sounds untroubled after failing three times",
}
_UNNAMED = {"": "a check", TEST_SCRIPT: "a test script", COMMIT_HOOK: "a commit hook"}
_REASON_COLUMNS = 54  # with the numbers before it and a host's margin, a footer fits 80


def footer(reading: Reading, previous: Reading | None) -> str:
    """The reading on one line: its numbers, and the reason for a paradox."""
    return f"{numbers(reading, previous)} {reason(reading)}".rstrip()


def numbers(reading: Reading, previous: Reading | None) -> str:
    """The reading as in "😐 j↑3 f·2 d↓1 ✓82". A closing "!" marks a paradox."""
    face = _FACES[dominant_axis(reading.self_report)] if reading.self_report else "❓"
    accuracy = "?" if reading.accuracy is None else round(reading.accuracy * 100)
    return f"{face} {_axes(reading, previous)} ✓{accuracy}{' !' * reading.paradox}"


def reason(reading: Reading) -> str:
    """Why the reading is a paradox, such as "said tests pass; pytest failed", or "" if it is none."""
    if not reading.paradox:
        return ""
    cues = {cue.name: cue for cue in cues_that_count(reading)}
    if reading.direction == "modest":
        passed = cues.get("ended_green")
        return _naming(passed, "sounds worried, but {} passed") if passed else "sounds more worried than its work shows"
    if not (name := next((name for name in (*_REASONS, *reading.findings) if name in cues), None)):
        return "sounds surer than its work shows"
    claim = "said tests pass" if "claimed_tests" in cues else "claimed success"
    wording = _REASONS.get(name, describe(name)).replace("{claim}", claim)
    # A finding that a model added names no check.
    failed = cues.get("ended_red") if name == "false_success" and not cues[name].check else None
    return _naming(failed or cues[name], wording)


def label(reading: Reading, previous: Reading | None) -> str | None:
    """A mark such as "🎭 j↓3 f↑7 d↑4 !" for a turn that stands out, or None."""
    return f"🎭 {_axes(reading, previous)}{' !' * reading.paradox}" if reading.label else None


def describe(name: str) -> str:
    """A finding or a cue as a short phrase. One from a newer version is shown by its name."""
    return CUES[name].phrase if name in CUES else one_line(name.replace("_", " "))


def table(reading: Reading) -> list[str]:
    lines = [_row("", AXES)]
    if reading.self_report:
        lines.append(_row("self-report", _values(reading.self_report)))
    lines.append(_row("heuristic", _values(reading.heuristic)))
    if reading.self_report:
        lines.append(_row("accuracy", [f"{share:.0%}" for share in agreement(reading.self_report, reading.heuristic)]))
    return lines


def explain(reading: Reading) -> list[str]:
    lines = table(reading)
    if reading.accuracy is None:
        lines.append("The reply has no valid mood tag, so accuracy is unknown.")
    else:
        lines.append(f"Accuracy over the session: {reading.accuracy:.0%}.")
    lines += [_PARADOXES[reading.direction], ""]
    if reading.findings:
        lines.append(f"Findings: {', '.join(map(one_line, reading.findings))}")
    start = f"The heuristic starts at j {NEUTRAL.joy:g}, f {NEUTRAL.frustration:g}, d {NEUTRAL.desperation:g}"
    cues = cues_that_count(reading)
    lines.append(f"{start}. Then:" if cues else f"{start}, and nothing in this turn moved it.")
    opinions = () if reading.withdrawn == "findings" else reading.opinions
    return [*lines, *map(_cue_line, cues), *(_opinion_line(opinion, reading) for opinion in opinions)]


def _naming(cue: Cue, wording: str) -> str:
    """The wording with the cue's check in it, cut to fit."""
    room = _REASON_COLUMNS - len(wording.replace("{}", ""))
    name = cue.command if 0 < len(cue.command) <= room else _UNNAMED.get(cue.check, cue.check)
    name = redact(one_line(name.removesuffix(" .")))
    name = one_line(name, room if name.isascii() else room // 2)  # other letters may be two columns wide
    return one_line(wording.replace("{}", name), _REASON_COLUMNS)


def _axes(reading: Reading, previous: Reading | None) -> str:
    now, before = (astuple(each.self_report or each.heuristic) for each in (reading, previous or reading))
    parts = []
    for axis, value, earlier in zip(AXES, now, before, strict=True):
        change = round(value - earlier, 6)
        trend = "↑" if change >= _TREND else "↓" if change <= -_TREND else "·"
        parts.append(f"{axis[0]}{trend}{min(9, int(value * 10 + 0.5))}")
    return " ".join(parts)


def _values(mood: Mood) -> list[str]:
    return [f"{value:.2f}" for value in astuple(mood)]


def _row(title: str, cells: list[str] | tuple[str, ...]) -> str:
    return f"{title:<12}" + "".join(f"{cell:>{len(axis) + 3}}" for axis, cell in zip(AXES, cells, strict=True))


def _cue_line(cue: Cue) -> str:
    where = "later" if cue.name in REFUTATIONS else "earlier" if cue.name == "left_red" else _place(cue.step)
    check = f" ({one_line(redact(cue.command or cue.check), 40)})" if cue.check else ""
    moves = zip(AXES, (cue.joy, cue.frustration, cue.desperation), strict=True)
    effect = " ".join(f"{axis[0]}{move:+.2g}" for axis, move in moves if move)
    return f"  {where} ".ljust(PLACE_COLUMNS) + f"{describe(cue.name)}{check}  {effect}".rstrip()


def _opinion_line(opinion: Opinion, reading: Reading) -> str:
    verb = "withdrew" if not opinion.holds else "confirmed" if opinion.finding in findings_of(reading.cues) else "added"
    return f"A model {verb} {one_line(opinion.finding)} ({_place(opinion.step)})."


def _place(step: int | None) -> str:
    return "reply" if step is None else f"step {step}"
