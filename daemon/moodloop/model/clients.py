"""What the backends that run the person's own agent share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from moodloop.model.request import ModelError
from moodloop.read.values import json_object
from moodloop.store.config import ModelSettings
from moodloop.text.redact import redacted_excerpt


def read_object(path: Path, *keys: str) -> dict[str, Any]:
    """The object under `keys` in a client's JSON file. What is missing or broken is empty, as it is to the client."""
    try:
        value = json_object(path.read_text("utf-8-sig", errors="replace"))
    except OSError:
        return {}
    for key in keys:
        value = value[key] if isinstance(value.get(key), dict) else {}
    return value


def named_key(settings: ModelSettings) -> str:
    """The key in the variable that `api_key_env` names. If it is missing, no login may stand in for it."""
    if not (key := os.environ.get(settings.api_key_env, "").strip()):
        raise ModelError(
            f"no API key: the environment variable {redacted_excerpt(settings.api_key_env, 60)} is not set"
        )
    return key


@contextmanager
def private_folder() -> Iterator[Path]:
    """A folder for one call's settings, which may hold a key and so stay off the command line."""
    try:
        with TemporaryDirectory(prefix="moodloop-", ignore_cleanup_errors=True) as folder:
            yield Path(folder)
    except OSError as error:
        raise ModelError(f"cannot write the client's settings for the call: {error.strerror or error}") from error
