"""Lenses are narrow reviewers: each is a prompt in proposals/lenses/, and one call to a model.

Start with run.py, which asks them about one of the subjects in subjects.py: a project, a change or a proposed rule.
"""
