from moodloop_hook.checks import HOUSEKEEPERS, VIEWERS

__all__ = ["HOUSEKEEPERS", "VIEWERS"]
