"""Calls something wrong, and looks at what is left."""

from click.testing import CliRunner

from moodloop.cli import moodloop
from moodloop.pipeline import learn
from moodloop.store.config import Config
from moodloop.store.proposals import load_proposals
from moodloop.store.signals import open_store


def wrong(*arguments, expect=0, env=None):
    done = CliRunner().invoke(moodloop, ["wrong", *arguments], env=env, catch_exceptions=False)
    assert done.exit_code == expect, done.output
    return " ".join(done.output.split())


def read(home, *paths):
    learn(home, Config(), paths, lambda *_: None)


def stored(home, kind, session_id=None):
    with open_store(home) as store:
        return store.signals(kind, session_id)


def waiting(home):
    return load_proposals(home, "pending").all
