from moodloop_hook.repository import BY_COMMIT, BY_FOLDER, BY_PATH, BY_REMOTE, Table, plain_mark, projects_at, scopes_at

__all__ = ["BY_COMMIT", "BY_FOLDER", "BY_PATH", "BY_REMOTE", "Table", "plain_mark", "projects_at", "scopes_at"]
