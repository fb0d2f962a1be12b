"""Counts the lines' tests over a project's history."""
