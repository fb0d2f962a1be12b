"""Any program that reads a prompt on stdin and prints the answer."""

from moodloop.backends.contract import ModelError, Request
from moodloop.backends.programs import command_line, run_child
from moodloop.store.config import ModelSettings


def check(settings: ModelSettings) -> list[str]:
    if not settings.command:
        raise ModelError('the command backend needs a program in config.toml, such as command = ["llm"]')
    return command_line(settings)


async def complete(settings: ModelSettings, request: Request) -> str:
    return (await run_child(check(settings), request.text)).answer()
