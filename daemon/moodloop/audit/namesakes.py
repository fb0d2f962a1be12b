"""Lets an audit count several projects of one name as one, as `stats --project NAME` does."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from moodloop.store.home import Home
from moodloop.store.projects import Projects
from moodloop.store.signals import Store, open_store


@contextmanager
def open_history(home: Home, project: str, *, with_namesakes: bool) -> Iterator[Store]:
    """The store, in which any namesakes are a part of the project. That is not recorded."""
    with open_store(home) as store:
        if with_namesakes:
            store.projects = projects = Projects(home, keep=False)
            for name in known_projects(home):
                if name != project and os.path.basename(name) == os.path.basename(project):
                    projects.merge(*(projects.named(each) or projects.at(each) for each in (name, project)))
        yield store


def known_projects(home: Home) -> list[str]:
    projects = Projects(home, keep=False)
    return sorted({projects.name_of_stored(folder) for folder in projects.folders()})
