"""A project with dated commits and a history, and a way to audit it.

commit(box, {"CLAUDE.md": "- Never use npm.\\n"}, day=0)
worked(box, "monday", ["npm i"], ["pnpm i", edit("a.py", "x", "y")], day=1)  # a session of two turns
[line] = audited(box).lines
"""

import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from moodloop.audit.run import audit
from moodloop.sense.instruction_files import loaded_files, named_files
from moodloop.store.config import load_config
from moodloop.store.home import Home
from moodloop.store.signals import open_store
from support.transcripts import Exchange, exchange, shell, write_transcript

DAY_ZERO = datetime.now(UTC).replace(hour=9, minute=0, second=0, microsecond=0) - timedelta(days=30)


def git(box, *args, day=0):
    when = (DAY_ZERO + timedelta(days=day)).isoformat()
    dates = {"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when}
    command = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", *map(str, args)]
    return subprocess.run(command, cwd=box.project, env=box.env | dates, check=True, capture_output=True).stdout


def commit(box, files, day=0):
    """Writes the files, given by their paths in the project, and commits them an hour before that day's sessions."""
    git(box, "init", "-q")
    for name, text in files.items():
        (box.project / name).parent.mkdir(parents=True, exist_ok=True)
        (box.project / name).write_text(text)
    git(box, "add", "--", *files)
    git(box, "commit", "-qm", "Change", day=day - 1 / 24)


def worked(box, name, *turns, day=1, **options):
    """A session. A turn is an `exchange`, or a list of steps in which a text stands for a command."""

    def whole(steps):
        return exchange("Go on.", *(shell(step) if isinstance(step, str) else step for step in steps))

    options = {"cwd": box.project, "start": DAY_ZERO + timedelta(days=day)} | options
    turns = [turn if isinstance(turn, Exchange) else whole(turn) for turn in turns]
    return write_transcript(box.root / "history" / f"{name}.jsonl", turns, **options)


@contextmanager
def learnt(box):
    """Learns what `worked` wrote, and gives the store and the settings."""
    (box.root / "history").mkdir(exist_ok=True)
    box.run("learn", box.root / "history", expect=None)
    with open_store(home := Home(box.state)) as store:
        yield store, load_config(home)


def audited(box, *files, project=None):
    """The audit of the files that the hosts load, or else of these."""
    project = str(project or box.project)
    with learnt(box) as (store, config):
        return audit(store, config, project, named_files(files, project) if files else loaded_files(project))
