import gc

from moodloop_hook.patterns import search_within


def test_no_garbage_is_collected_on_a_patterns_time():
    collecting = []

    class Starts(str):
        def startswith(self, *arguments):  # called for each match, while the timer runs
            collecting.append(gc.isenabled())
            return super().startswith(*arguments)

    assert search_within(1, "stash", "git stash", Starts("git stash")) is True
    assert collecting == [False]
    assert gc.isenabled()


def test_garbage_is_collected_again_after_a_slow_pattern():
    assert search_within(0.01, "(a+)+$", "a" * 60 + "!") is None
    assert gc.isenabled()
