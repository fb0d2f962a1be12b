"""Tests an expectation on an agent's steps. The hook and the library both ask here, so they cannot disagree.

An expectation is given as it stands in a rule's front matter, such as {"never": {"command": "^npm "}}.
"""
