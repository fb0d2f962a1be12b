"""Scores source code: the agent's edits (edits.py), and whole files for `moodloop quality` (files.py).

Start with checks.py, which lists what is looked for. Each programming language is one file in languages/.
"""
