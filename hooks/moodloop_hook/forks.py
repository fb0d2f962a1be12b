from moodloop_hook.hosts import fork_of

__all__ = ["fork_of"]
