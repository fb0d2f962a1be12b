"""The one way to call a model."""

import asyncio
from collections.abc import Awaitable
from importlib import import_module
from typing import cast

from moodloop.backends.contract import Backend, ClientBackend, ModelError, Request
from moodloop.backends.programs import command_line
from moodloop.hosts import HOSTS, load_part
from moodloop.model.answers import Shape, parse_answer
from moodloop.store.config import ModelSettings

SIDE_BY_SIDE = 4  # calls


async def ask(settings: ModelSettings, request: Request, shape: type[Shape]) -> Shape:
    """The model's answer, in `shape`. Raises ModelError for every failure, and at the deadline."""
    deadline = settings.deadline(len(request.material))
    return parse_answer(await _within(deadline, _backend(settings).complete(settings, request)), shape)


def check_settings(settings: ModelSettings) -> None:
    """Raises ModelError if the backend's program, package or key is missing."""
    check = command_line if settings.backend in HOSTS else _backend(settings).check
    check(settings)


def payer(settings: ModelSettings) -> str:
    """Who a call would bill, to follow "Paid by: ". Raises ModelError if the client is missing or not logged in.

    It asks the client, never a model, in an event loop of its own.
    """
    if settings.backend not in HOSTS:
        return f"whatever account the `{settings.backend}` backend uses"
    client = cast(ClientBackend, _backend(settings))
    return asyncio.run(_within(settings.timeout_seconds, client.payer(settings)))


async def _within(seconds: float, call: Awaitable[str]) -> str:
    try:
        async with asyncio.timeout(seconds):
            return await call
    except TimeoutError:
        raise ModelError(f"no answer within {seconds:g} s (timeout_seconds)") from None


def _backend(settings: ModelSettings) -> Backend:
    name = settings.backend
    try:  # on demand, because the SDKs are extras and slow to import
        module = load_part(HOSTS[name], "backend") if name in HOSTS else import_module(f"moodloop.backends.{name}")
        return cast(Backend, module)
    except ImportError as error:
        raise ModelError(f"{error}; reinstall moodloop with its `{name}` extra") from error
