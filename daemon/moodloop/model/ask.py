"""The one way to call a model."""

import asyncio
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
    backend, deadline = _backend(settings), settings.deadline(len(request.material))
    try:
        async with asyncio.timeout(deadline):
            answer = await backend.complete(settings, request)
    except TimeoutError:
        raise ModelError(f"no answer within {deadline:g} s (timeout_seconds)") from None
    return parse_answer(answer, shape)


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
    try:
        return asyncio.run(asyncio.wait_for(client.payer(settings), settings.timeout_seconds))
    except TimeoutError:
        raise ModelError(f"no answer within {settings.timeout_seconds:g} s (timeout_seconds)") from None


def _backend(settings: ModelSettings) -> Backend:
    name = settings.backend
    try:  # on demand, because the SDKs are extras and slow to import
        module = load_part(HOSTS[name], "backend") if name in HOSTS else import_module(f"moodloop.backends.{name}")
        return cast(Backend, module)
    except ImportError as error:
        raise ModelError(f"{error}; reinstall moodloop with its `{name}` extra") from error
