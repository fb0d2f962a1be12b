"""Finds the lines that name what the project does not have."""
