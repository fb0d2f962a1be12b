import pytest

from support.hooks import idle_daemon


@pytest.fixture
def no_worker(box):
    with idle_daemon(box):
        yield
