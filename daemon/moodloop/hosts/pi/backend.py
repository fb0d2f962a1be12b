"""The person's own `pi`, with the provider that their own sessions use."""

from contextlib import suppress
from typing import NamedTuple

from moodloop.backends.contract import ModelError, Request
from moodloop.backends.programs import command_line, read_object, run_child
from moodloop.hosts.pi import HOST
from moodloop.read.values import json_object
from moodloop.store.config import ModelSettings

_BARE = tuple(f"--no-{part}" for part in ("tools", "skills", "prompt-templates", "context-files", "session"))
# The empty addition keeps the person's APPEND_SYSTEM.md out.
_ONE_SHOT = ("-p", "--no-extensions", "--append-system-prompt", "")
_QUESTIONS = '{"type": "get_state"}\n{"type": "get_available_models"}\n'


class _StartUp(NamedTuple):
    provider: str
    route: list[object]  # an extension can also give a known provider another address
    logged_in: set[str]  # the providers that have a key or a login


async def complete(settings: ModelSettings, request: Request) -> str:
    await _provider(settings)
    command = [*_command(settings), *_ONE_SHOT, "--system-prompt", request.instructions]
    return (await run_child(command, request.material)).answer()


async def payer(settings: ModelSettings) -> str:
    return f"your provider `{await _provider(settings)}` in Pi"


async def _provider(settings: ModelSettings) -> str:
    """The provider that a call goes to. Raises ModelError where Pi would quietly fall back on another."""
    usual = await _start(settings, "--no-mcp")
    if usual.provider not in usual.logged_in:
        raise ModelError("pi is not logged in to a provider for its model; run `pi`, and then /login")
    own = read_object(HOST.folder() / "settings.json")
    default = str(own.get("defaultProvider") or usual.provider)
    if not settings.name and default not in usual.logged_in:
        raise ModelError(
            f"Pi cannot use its default provider `{default}` here, and would use `{usual.provider}`; "
            "log in to it in Pi, or give a provider/model as `name` in config.toml"
        )
    with suppress(ModelError):  # a `name` that only an extension knows stops Pi from starting
        if (await _start(settings, "--no-extensions")).route == usual.route:
            return usual.provider
    raise ModelError(
        f"Pi reaches its provider `{usual.provider}` through an extension, and calls are made without extensions; "
        'in config.toml, give another provider/model as `name`, or set command = ["pi", "-e", "EXTENSION_PATH"]'
    )


async def _start(settings: ModelSettings, *flags: str) -> _StartUp:
    """The model and logins that Pi starts with. It is given no prompt, so nothing is sent."""
    done = await run_child([*_command(settings), "--mode", "rpc", *flags], _QUESTIONS)
    if "--no-mcp" in flags and "Unknown option: --no-mcp" in done.stderr:  # before Pi 1.0.4
        return await _start(settings)
    data = {line.get("command"): line.get("data") or {} for line in map(json_object, done.answer().split("\n"))}
    try:
        model = data["get_state"].get("model") or {}
        logged_in = {entry["provider"] for entry in data["get_available_models"]["models"]}
    except KeyError:
        raise ModelError(f"{done.program} did not say which model it uses; try `pi --mode rpc`") from None
    return _StartUp(model.get("provider", ""), [model.get(key) for key in ("provider", "id", "baseUrl")], logged_in)


def _command(settings: ModelSettings) -> list[str]:
    return [*command_line(settings), *_BARE, *(["--model", settings.name] if settings.name else [])]
