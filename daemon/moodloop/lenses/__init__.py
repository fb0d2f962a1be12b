"""Narrow reviewers, called lenses, that each give an opinion on a project, a change or a proposed rule."""
