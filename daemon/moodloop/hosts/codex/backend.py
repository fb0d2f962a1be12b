"""The person's own `codex`, with its login and provider. It cannot drop every tool, so it also runs read-only."""

import json
import os
import re

from moodloop.backends.contract import ModelError, Request, key_in
from moodloop.backends.programs import command_line, private_folder, run_child
from moodloop.hosts.codex import HOST, backend_home
from moodloop.store.config import ModelSettings
from moodloop.text.redact import redacted_excerpt

_KEY = "CODEX_API_KEY"  # OPENAI_API_KEY is not read
_LOGGED_OUT = "Not logged in"
_STORED_KEY = re.compile("API key configured|using an API key")
_ONE_SHOT = ("exec", "--ephemeral", "--skip-git-repo-check", "--ignore-rules", "--sandbox=read-only", "--color=never")
_FEATURES = (
    "hooks",
    "shell_tool",
    "shell_snapshot",
    "unified_exec",
    "multi_agent",
    "apps",
    "plugins",
    "memories",
    "goals",
    "view_image",
    "sleep_tool",
    "image_generation",
)
# As settings, because --disable refuses a feature that the installed version does not know.
_SETTINGS = {
    **{f"features.{feature}": False for feature in _FEATURES},
    "agents.enabled": False,
    "analytics.enabled": False,
    "skills.include_instructions": False,
    "skills.bundled.enabled": False,
    "include_environment_context": False,
    "approval_policy": "never",
    "web_search": "disabled",
    "project_doc_max_bytes": 0,
    "notify": [],
}
_SKILL_MENTION = re.compile(r"\$(?=[\w:-])")


async def complete(settings: ModelSettings, request: Request) -> str:
    config = backend_home.read_config()
    key = os.environ[variable].strip() if (variable := await _key_variable(settings, config)) else ""
    model = [f"--model={settings.name}"] if settings.name else []
    # No setting stops $name in a message from sending that skill. To JSON, the escape is the same character.
    material = _SKILL_MENTION.sub(r"\\u0024", request.material)
    with private_folder() as folder:
        if not key and backend_home.needs_keyring(config):
            home, flags = HOST.folder(), backend_home.flags_in_place(settings, config)
        else:
            home, flags = folder, backend_home.fill_stand_in(folder)
        flags += backend_home.as_flags(_SETTINGS | {"developer_instructions": request.instructions})
        schema = folder / "schema.json"
        schema.write_text(json.dumps(request.schema))
        command = [*command_line(settings), *_ONE_SHOT, *flags, *model, f"--output-schema={schema}", "-"]
        return (await run_child(command, material, {"CODEX_HOME": str(home), _KEY: key})).answer()


async def payer(settings: ModelSettings) -> str:
    command_line(settings)  # refuses if there is no client
    config = backend_home.read_config()
    variable = await _key_variable(settings, config)
    if not variable and backend_home.needs_keyring(config):
        backend_home.flags_in_place(settings, config)  # refuses as the call would
    unknown = "whatever account `codex` is logged in to"
    if backend_home.may_use_profile(settings) or any("=" in argument for argument in settings.command):
        return unknown  # the command can choose another provider
    if not backend_home.uses_login(config):
        needed = backend_home.provider(config).get("env_key")
        if needed and not os.environ.get(needed) and not (HOST.folder() / ".env").exists():
            raise ModelError(f"codex has no key for its provider: the environment variable {needed} is not set")
        return f"your provider `{redacted_excerpt(config['model_provider'], 60)}` in Codex"
    if variable:
        return f"the API key in {variable}"
    status = await _login_status(settings)
    if _LOGGED_OUT in status:
        raise ModelError("codex is not logged in; run `codex login`")
    if "using ChatGPT" in status:
        return "your ChatGPT plan"
    return "the API key that `codex` is logged in with" if _STORED_KEY.search(status) else unknown


async def _key_variable(settings: ModelSettings, config: backend_home.CodexConfig) -> str:
    """The variable whose key the call gets, if any. `exec` prefers a key to the login, unlike the terminal."""
    if settings.api_key_env and backend_home.uses_login(config):
        key_in(settings.api_key_env)
        return settings.api_key_env
    if not os.environ.get(_KEY, "").strip():
        return ""
    wanted = backend_home.provider(config).get("env_key") == _KEY or _LOGGED_OUT in await _login_status(settings)
    return _KEY if wanted else ""


async def _login_status(settings: ModelSettings) -> str:
    """What `codex login status` prints. Never show it: it quotes a part of the key."""
    if not (home := HOST.folder()).is_dir():
        return _LOGGED_OUT
    done = await run_child([*command_line(settings), "login", "status"], "", {"CODEX_HOME": str(home), _KEY: ""})
    return done.stdout + done.stderr
