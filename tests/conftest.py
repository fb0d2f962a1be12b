"""Every test gets a throw-away home, and an environment built from nothing."""

import os
from unittest import mock

import pytest
from hypothesis import settings

from moodloop.store.home import Home
from support.sandbox import Sandbox

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def box(tmp_path_factory):
    """Runs the real programs. Code called in this process sees the same environment."""
    sandbox = Sandbox(tmp_path_factory.mktemp("box"))
    with mock.patch.dict(os.environ, sandbox.env, clear=True):
        yield sandbox


@pytest.fixture
def home(box):
    return Home(box.state)
