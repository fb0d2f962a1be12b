"""The files that are the database. Start with home.py for where they lie, and records.py for what a line holds.

signals.py, proposals.py, rules.py and projects.py each load and save one kind.
"""
