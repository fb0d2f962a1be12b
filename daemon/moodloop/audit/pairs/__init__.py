"""Finds the lines that repeat or contradict another, or a rule."""
