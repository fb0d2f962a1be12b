"""Makes a turn's reading from its transcript. Commands that only show or revise a stored one need none of this."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from msgspec import structs

from moodloop.read.turns import Turn
from moodloop.sense.agent.carried import carried_cues
from moodloop.sense.agent.facts import TurnFacts
from moodloop.sense.agent.heuristic import NEUTRAL, cues_of, tone_of
from moodloop.sense.agent.tag import self_report, strip_tag
from moodloop.sense.person.context import accepts, closing
from moodloop.sense.readings import added_up, reading_id
from moodloop.store.records import Cue, Reading
from moodloop.text.redact import redact

_redacted = lru_cache(256)(redact)  # a project has few checks, and most cues name one


def read_mood(turn: Turn, project: str, earlier: Sequence[Turn] = ()) -> Reading:
    """What a turn shows, after the `earlier` ones. `with_earlier_turns` adds what depends on stored readings."""
    return read_facts(facts_after(turn, earlier[-1] if earlier else None), project, list(map(TurnFacts, earlier)))


def facts_after(turn: Turn, previous: Turn | None) -> TurnFacts:
    """The turn's facts. If its prompt only accepts an offer of the turn before, that offer is the request."""
    if previous and turn.typed and accepts(turn.prompt, previous.reply):
        turn = replace(turn, prompt=f"{turn.prompt}\n{closing(strip_tag(previous.reply))}")
    return TurnFacts(turn)


def read_facts(facts: TurnFacts, project: str, earlier: Sequence[TurnFacts]) -> Reading:
    turn, tone = facts.turn, tone_of(facts)
    commands = {check: command for each in (*earlier, facts) for check, command in each.commands.items()}
    reading = Reading(
        id=reading_id(turn.host, turn.id),
        timestamp=turn.timestamp,
        host=turn.host,
        session_id=turn.session_id,
        turn_id=turn.id,
        project=project,
        model=turn.model,
        self_report=self_report(turn.reply),
        heuristic=NEUTRAL,
        cues=tuple(_with_command(cue, commands) for cue in cues_of(facts, tone, carried_cues(facts, earlier))),
        tone=tone,
        headless=turn.headless,
    )
    return added_up(reading, None)


def _with_command(cue: Cue, commands: dict[str, str]) -> Cue:
    """The cue as it is stored. The name of a task or a script is the project's own text, so it is redacted."""
    if not cue.check:
        return cue
    return structs.replace(cue, check=_redacted(cue.check), command=_redacted(commands.get(cue.check, "")))
