from moodloop_hook.hosts import SHELL_VARIABLES

__all__ = ["SHELL_VARIABLES"]
