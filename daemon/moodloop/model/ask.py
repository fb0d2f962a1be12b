"""The one way to call a model."""

import asyncio
import importlib
from typing import Protocol, cast

from moodloop.model.answers import Shape, parse_answer
from moodloop.model.request import ModelError, Request
from moodloop.store.config import ModelSettings
from moodloop_hook.hosts import MODULES

SIDE_BY_SIDE = 4  # calls


class Backend(Protocol):
    """A module of `backends`, named after its value of `backend` in config.toml."""

    def check(self, settings: ModelSettings) -> object:
        """Raise ModelError if no call could work, without making one."""

    async def complete(self, settings: ModelSettings, request: Request) -> str:
        """The model's answer. When cancelled, leave nothing running."""


class Client(Backend, Protocol):
    """A backend that runs one of the person's agents, with that agent's login."""

    async def payer(self, settings: ModelSettings) -> str:
        """See `payer`."""


async def ask(settings: ModelSettings, request: Request, shape: type[Shape]) -> Shape:
    """Raises ModelError for every failure, and ends at the deadline whatever the model does."""
    backend, deadline = _backend(settings), settings.deadline(len(request.material))
    try:
        async with asyncio.timeout(deadline):
            answer = await backend.complete(settings, request)
    except TimeoutError:
        raise ModelError(f"no answer within {deadline:g} s (timeout_seconds)") from None
    return parse_answer(answer, shape)


def check_settings(settings: ModelSettings) -> None:
    """Raise ModelError if the backend's program, package or key is missing."""
    _backend(settings).check(settings)


def payer(settings: ModelSettings) -> str:
    """Who a call would bill, to follow "Paid by: ". Raises ModelError if the client is missing or not logged in.

    It asks the client, never a model, in an event loop of its own.
    """
    if settings.backend not in ("claude-code", "codex", "pi"):
        return f"whatever account the `{settings.backend}` backend uses"
    try:
        return asyncio.run(asyncio.wait_for(cast(Client, _backend(settings)).payer(settings), settings.timeout_seconds))
    except TimeoutError:
        raise ModelError(f"no answer within {settings.timeout_seconds:g} s (timeout_seconds)") from None


def _backend(settings: ModelSettings) -> Backend:
    name = settings.backend
    try:  # on demand, because the SDKs are extras and slow to import
        module = f"hosts.{MODULES[name]}.backend" if name in MODULES else f"model.backends.{name}"
        return cast(Backend, importlib.import_module(f"moodloop.{module}"))
    except ImportError as error:
        raise ModelError(f"{error}; reinstall moodloop with its `{name}` extra") from error
