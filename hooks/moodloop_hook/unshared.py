from moodloop_hook.paths import keep_out_of_git

__all__ = ["keep_out_of_git"]
