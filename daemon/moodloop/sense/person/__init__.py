"""Reads the person's verdict on the agent's work from their messages, with no model."""

from moodloop.sense.person.ratings import ratings_of
from moodloop.sense.person.verdict import Judgement, judge, kind_of

__all__ = ["Judgement", "judge", "kind_of", "ratings_of"]
