from moodloop_hook.checks import SOURCE_EXTENSIONS

__all__ = ["SOURCE_EXTENSIONS"]
