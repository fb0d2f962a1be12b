"""Scores source code, and the edits that an agent makes to it."""

from moodloop.quality.edits import quality_of

__all__ = ["quality_of"]
