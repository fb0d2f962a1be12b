"""Reads the person's ratings of the agent's work from their messages, with no model."""

from moodloop.sense.person.ratings import MessageRating, judge, kind_of, ratings_of

__all__ = ["MessageRating", "judge", "kind_of", "ratings_of"]
