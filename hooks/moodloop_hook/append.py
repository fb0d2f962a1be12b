from moodloop_hook.files import append_lines

__all__ = ["append_lines"]
