"""The person's own `codex`, with its login, provider and model. It cannot drop every tool, so it also runs read-only.

No flag keeps the AGENTS.md in its folder from being sent, so a call gets a stand-in for the folder.
"""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from moodloop.backends.contract import ModelError, Request, key_in
from moodloop.backends.programs import command_line, private_folder, run_child
from moodloop.hosts.codex import HOST
from moodloop.store.config import ModelSettings
from moodloop.text.decoding import decode
from moodloop.text.redact import redacted_excerpt

CodexConfig = dict[str, Any]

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

_STORE = "cli_auth_credentials_store"
_KEPT_SETTINGS = (
    "model",
    "model_provider",
    "model_providers",
    "model_catalog_json",
    "model_context_window",
    "oss_provider",
    "openai_base_url",
    "chatgpt_base_url",
    "forced_login_method",
    "forced_chatgpt_workspace_id",
    _STORE,
)
_KEPT_FEATURES = ("secret_auth_storage", "respect_system_proxy", "enable_request_compression")
# Linked, not copied: Codex writes a refreshed login through the link, and the old one is then void.
_LINKED_FILES = ("auth.json", "auth.lock", ".env", "installation_id", "managed_config.toml")
_PROFILES = "*.config.toml"


async def complete(settings: ModelSettings, request: Request) -> str:
    config = _read_config()
    key = key_in(variable) if (variable := await _key_variable(settings, config)) else ""
    model = [f"--model={settings.name}"] if settings.name else []
    # No setting stops $name in a message from sending that skill. To JSON, the escape is the same character.
    material = _SKILL_MENTION.sub(r"\\u0024", request.material)
    with private_folder() as folder:
        if not key and _needs_keyring(config):
            home, flags = HOST.folder(), _flags_in_place(settings, config)
        else:
            home, flags = folder, _fill_stand_in(folder)
        flags += _as_flags(_SETTINGS | {"developer_instructions": request.instructions})
        schema = folder / "schema.json"
        schema.write_text(json.dumps(request.schema))
        command = [*command_line(settings), *_ONE_SHOT, *flags, *model, f"--output-schema={schema}", "-"]
        return (await run_child(command, material, {"CODEX_HOME": str(home), _KEY: key})).answer()


async def payer(settings: ModelSettings) -> str:
    command_line(settings)  # refuses if there is no client
    config = _read_config()
    variable = await _key_variable(settings, config)
    if not variable and _needs_keyring(config):
        _flags_in_place(settings, config)  # refuses as the call would
    unknown = "whatever account `codex` is logged in to"
    if _may_use_profile(settings) or any("=" in argument for argument in settings.command):
        return unknown  # the command can choose another provider
    if not _uses_login(config):
        needed = _provider(config).get("env_key")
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


async def _key_variable(settings: ModelSettings, config: CodexConfig) -> str:
    """The variable whose key the call gets, if any. `exec` prefers a key to the login, unlike the terminal."""
    if settings.api_key_env and _uses_login(config):
        key_in(settings.api_key_env)
        return settings.api_key_env
    if not os.environ.get(_KEY, "").strip():
        return ""
    wanted = _provider(config).get("env_key") == _KEY or _LOGGED_OUT in await _login_status(settings)
    return _KEY if wanted else ""


async def _login_status(settings: ModelSettings) -> str:
    """What `codex login status` prints. Never show it: it quotes a part of the key."""
    if not (home := HOST.folder()).is_dir():
        return _LOGGED_OUT
    done = await run_child([*command_line(settings), "login", "status"], "", {"CODEX_HOME": str(home), _KEY: ""})
    return done.stdout + done.stderr


def _read_config(name: str = "config.toml") -> CodexConfig:
    """The settings in the file that say which model is called, where, and on whose account."""
    path = HOST.folder() / name
    try:
        config = tomllib.loads(decode(path.read_bytes())) if path.exists() else {}
        config |= config.get("profiles", {}).get(config.get("profile"), {})  # as older versions keep a profile
        kept = {key: config[key] for key in _KEPT_SETTINGS if key in config}
        kept["features"] = {key: on for key, on in config.get("features", {}).items() if key in _KEPT_FEATURES}
        _anchor_paths(kept)
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise ModelError(f"cannot read Codex's settings in {path}: {error}") from error
    return kept


def _provider(config: CodexConfig) -> CodexConfig:
    return dict(config.get("model_providers", {}).get(config.get("model_provider"), {}))


def _uses_login(config: CodexConfig) -> bool:
    """Whether the provider is paid through `codex login`."""
    table = _provider(config)
    if table.keys() & {"env_key", "experimental_bearer_token", "auth"}:
        return False
    return bool(config.get("model_provider", "openai") == "openai" or table.get("requires_openai_auth"))


def _needs_keyring(config: CodexConfig) -> bool:
    """Whether the login may be in the keyring, where it is filed under the folder's path."""
    return _uses_login(config) and config.get(_STORE) in ("keyring", "auto")


def _may_use_profile(settings: ModelSettings) -> bool:
    return bool(settings.command) and any(HOST.folder().glob(_PROFILES))


def _fill_stand_in(folder: Path) -> list[str]:
    """Makes `folder` fit to be CODEX_HOME, and returns the flags to go with it."""
    own = HOST.folder()
    for name in ("config.toml", *(profile.name for profile in own.glob(_PROFILES))):
        (folder / name).write_text(tomlkit.dumps(_read_config(name)), "utf-8")
    for name in _LINKED_FILES:
        if (own / name).exists():
            (folder / name).symlink_to(own / name)
    return _as_flags({_STORE: "file"})  # a refreshed login that went to the keyring from here would be lost


def _flags_in_place(settings: ModelSettings, config: CodexConfig) -> list[str]:
    """The flags for a call from the person's own folder. Raises ModelError if flags are not enough."""
    fix = f'set `{_STORE} = "file"` in Codex\'s config.toml and run `codex login`'
    for path in (HOST.folder() / "AGENTS.md", HOST.folder() / "AGENTS.override.md"):
        if path.is_file() and path.stat().st_size:
            raise ModelError(f"with its login in the keyring, Codex would also send {path}; {fix}")
    if _may_use_profile(settings):
        raise ModelError(f"with its login in the keyring, Codex cannot be given a profile; remove `command`, or {fix}")
    chosen = {config["model_provider"]: table} if (table := _provider(config)) else {}  # the others may hold keys
    return ["--ignore-user-config", *_as_flags(config | {"model_providers": chosen})]


def _as_flags(settings: Mapping[str, object]) -> list[str]:
    table = tomlkit.inline_table()  # so that each value is spelt on one line
    table.update(settings)
    return [f"--config={key}={tomlkit.item(value).as_string()}" for key, value in table.items()]


def _anchor_paths(config: CodexConfig) -> None:
    """Makes paths absolute, since Codex takes them from the folder of its settings, which is about to change."""
    if catalog := config.get("model_catalog_json"):
        config["model_catalog_json"] = str(HOST.folder() / Path(catalog).expanduser())
    for table in config.get("model_providers", {}).values():
        if helper := table.get("auth"):
            helper["cwd"] = str(HOST.folder() / Path(helper.get("cwd", ".")).expanduser())
