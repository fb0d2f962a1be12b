"""What a backend is given, what it provides, and how it fails."""

import os
from dataclasses import dataclass
from typing import Any, Protocol

from moodloop.errors import MoodloopError
from moodloop.store.config import ModelSettings
from moodloop.text.redact import redacted_excerpt


class ModelError(MoodloopError):
    """The model could not be reached, or its answer cannot be used."""

    def __init__(self, cause: str, answer: str = "") -> None:
        super().__init__(f'{cause}: "{redacted_excerpt(answer, 100)}"' if answer else cause)
        self.cause = cause  # safe to keep: an answer may quote the person, and `forget` would not find it


@dataclass(frozen=True)
class Request:
    instructions: str
    material: str
    schema: dict[str, Any]

    @property
    def text(self) -> str:
        """The instructions and the material as one prompt, for a backend that takes only one."""
        return f"{self.instructions}\n\n{self.material}\n"


class Backend(Protocol):
    def check(self, settings: ModelSettings) -> object:
        """Raises ModelError if no call could work, without making one."""

    async def complete(self, settings: ModelSettings, request: Request) -> str:
        """The model's answer. When cancelled, it leaves nothing running."""


class ClientBackend(Protocol):
    """A backend that runs a host's client, as `programs.command_line` finds it, with the person's login."""

    async def complete(self, settings: ModelSettings, request: Request) -> str: ...

    async def payer(self, settings: ModelSettings) -> str:
        """Who a call would bill, asked of the client alone. Raises ModelError if it is missing or not logged in."""


def key_in(variable: str) -> str:
    """The API key in that variable. Raises ModelError if there is none, so that no login stands in for it."""
    if not (key := os.environ.get(variable, "").strip()):
        raise ModelError(f"no API key: the environment variable {redacted_excerpt(variable, 60)} is not set")
    return key
