"""The person's own `claude`, paid for as their own sessions are."""

import json
import os
from itertools import pairwise
from pathlib import Path
from typing import Any

from moodloop.backends.contract import ModelError, Request, key_in
from moodloop.backends.programs import ProgramResult, command_line, private_folder, read_object, run_child
from moodloop.hosts import chosen_folder
from moodloop.hosts.claude_code import HOST
from moodloop.read.values import json_object, mapping, string
from moodloop.store.config import ModelSettings
from moodloop.text.redact import redacted_excerpt

_KEY = "ANTHROPIC_API_KEY"
# --safe-mode drops hooks and rule files but, unlike --bare, keeps a subscription's login.
# --json-schema is left out because it works by giving the model a tool.
_ONE_SHOT = ("-p", "--safe-mode", "--tools", "", "--no-session-persistence", "--output-format", "json")
_PERMISSIONS = "--permission-mode=dontAsk"  # the auto and plan modes send the person's permission rules and paths
# What --safe-mode leaves. The first two turn the output into an array, and fast mode is billed beyond the plan.
_SETTINGS = {"verbose": False, "viewMode": "default", "language": "", "outputStyle": "default", "fastMode": False}
_SWITCHES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or a quoted @path sends that file
    "CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO": "1",  # the system and the person's working folders
    "CLAUDE_CODE_DISABLE_ADVISOR_TOOL": "1",  # a second model, which the server would call
}


async def complete(settings: ModelSettings, request: Request) -> str:
    model = [f"--model={settings.name}"] if settings.name else []
    arguments = [*_ONE_SHOT, _PERMISSIONS, *model, f"--system-prompt={request.instructions}"]
    done = await _run(settings, await _credentials(settings), arguments, request.material)
    outcome = json_object(done.stdout)
    if "is_error" not in outcome:
        return done.answer()
    answer = string(outcome.get("result"))
    if outcome["is_error"]:
        raise ModelError(f"claude: {redacted_excerpt(answer or string(outcome.get('subtype')), 300)}")
    return answer


async def payer(settings: ModelSettings) -> str:
    match await _status(settings, await _credentials(settings)):
        case {"loggedIn": False}:
            raise ModelError("claude is not logged in; run `claude auth login`")
        case {"authMethod": "third_party", "apiProvider": str(provider)}:
            return f"your provider `{redacted_excerpt(provider, 60)}` in Claude Code"
        case {"authMethod": "api_key", "apiKeySource": "ANTHROPIC_API_KEY"}:
            return f"the API key in {settings.api_key_env or _KEY}"
        case {"authMethod": "api_key", "apiKeySource": "/login managed key"}:
            return "your Anthropic Console account"
        case {"authMethod": "api_key_helper", "apiKeySource": "apiKeyHelper"}:
            return "the API key from your `apiKeyHelper` in Claude Code"
        case {"authMethod": "claude.ai", "subscriptionType": str()} as status if not status.get("apiKeySource"):
            return "your Claude subscription"
    return "whatever account `claude` is logged in to"


async def _credentials(settings: ModelSettings) -> dict[str, str]:
    """The variables that make the right account pay. `-p` takes any key, where the terminal asks first."""
    if settings.api_key_env:
        return {_KEY: key_in(settings.api_key_env), "ANTHROPIC_AUTH_TOKEN": ""}
    own_variables = mapping(read_object(HOST.folder() / "settings.json").get("env"))
    own_variables |= _given_settings(settings).get("env") or {}
    key = str(own_variables.get(_KEY, os.environ.get(_KEY, ""))).strip()
    account = read_object(chosen_folder("CLAUDE_CONFIG_DIR", "~") / ".claude.json")
    if not key or key[-20:] in (mapping(account.get("customApiKeyResponses")).get("approved") or ()):
        return {}
    withheld = {_KEY: ""}
    only_way_in = (await _status(settings, withheld)).get("loggedIn") is False
    return {} if only_way_in else withheld


async def _status(settings: ModelSettings, credentials: dict[str, str]) -> dict[str, Any]:
    return json_object((await _run(settings, credentials, ["auth", "status"], "")).stdout)


async def _run(settings: ModelSettings, credentials: dict[str, str], arguments: list[str], stdin: str) -> ProgramResult:
    """Runs the client. Variables go in as settings, because the `env` of the person's outranks the environment."""
    given = _given_settings(settings)
    variables = (given.get("env") or {}) | _SWITCHES | credentials
    with private_folder() as folder:
        overrides = folder / "settings.json"
        overrides.write_text(json.dumps(given | _SETTINGS | {"env": variables}))
        return await run_child([*command_line(settings), "--settings", str(overrides), *arguments], stdin)


def _given_settings(settings: ModelSettings) -> dict[str, Any]:
    """What a --settings in `command` holds. It may name another provider, and only the last such flag counts."""
    words = [word for part in settings.command for word in (part.split("=", 1) if part.startswith("--") else [part])]
    value = dict(pairwise(words)).get("--settings")
    if value is None:
        return {}
    if not (given := json_object(value) or read_object(Path(value).expanduser())):
        raise ModelError("the --settings of `command` in config.toml holds no settings; give the file's full path")
    return given
