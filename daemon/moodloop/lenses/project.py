"""A project in brief: its name, kind, recent decisions and a few key files."""

from pathlib import Path

from moodloop.lenses.files import off_limits
from moodloop.lenses.project_kinds import candidates, kind_of
from moodloop.lenses.subject import Subject, rules_in_force
from moodloop.read.git import recent_commits, work_tree
from moodloop.store.home import Home
from moodloop.store.projects import Projects

MAX_FILES = 6
_COMMITS = 10


def project_snapshot(home: Home, folder: Path) -> Subject:
    root = work_tree(folder) or folder.resolve()
    roles = candidates(root, kind_of(root))
    refused = off_limits(root, [name for role in roles for name in role])
    subject = Subject(root.name, "lens-project", outline(home, root))
    for role in roles:
        for name in role:
            if len(subject.files) == MAX_FILES:
                return subject
            if name not in subject.files and subject.show(root, name, refused):
                break
    return subject


def outline(home: Home, root: Path) -> dict[str, object]:
    return {
        "project": root.name,
        "kind": kind_of(root).name,
        "recent_commits": recent_commits(root, _COMMITS),
        "rules_for_the_agent": rules_in_force(home, Projects(home, keep=False).scopes_at(str(root))),
    }
