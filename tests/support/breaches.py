"""Short ways to write a turn, and to ask how it did by an expectation."""

from moodloop.read.turns import Step, Turn
from moodloop.sense.breaches import outcomes_of, turn_acts
from moodloop.store.expectations import Expectation

PROJECT = "/home/ana/src/shop"


def edit(path, new="x = 1", old="", **fields):
    return Step("edit", path=path, old=old, new=new, **fields)


def turn(*steps, cwd=PROJECT, **fields):
    """A text stands for a shell step."""
    return Turn(steps=[Step("shell", one) if isinstance(one, str) else one for one in steps], cwd=cwd, **fields)


def session(expect, *turns):
    """For each turn "kept", "broken" or None."""
    for number, one in enumerate(turns, 1):
        one.id, one.parent_id = str(number), str(number - 1)
    kept = {one.turn.id: one.kept for one in outcomes_of(Expectation(**expect), map(turn_acts, turns))}
    return [{True: "kept", False: "broken", None: None}[kept.get(one.id)] for one in turns]


def outcome(expect, *steps, **fields):
    return session(expect, turn(*steps, **fields))[0]
