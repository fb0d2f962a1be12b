"""Gives Codex the person's login, provider and model, and nothing else from its folder.

No flag keeps the AGENTS.md in that folder from being sent, so a call gets a stand-in for the folder.
"""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from moodloop.backends.contract import ModelError
from moodloop.hosts.codex import HOST
from moodloop.store.config import ModelSettings
from moodloop.text.decoding import decode

CodexConfig = dict[str, Any]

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


def read_config(name: str = "config.toml") -> CodexConfig:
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


def provider(config: CodexConfig) -> CodexConfig:
    return dict(config.get("model_providers", {}).get(config.get("model_provider"), {}))


def uses_login(config: CodexConfig) -> bool:
    """Whether the provider is paid through `codex login`."""
    table = provider(config)
    if table.keys() & {"env_key", "experimental_bearer_token", "auth"}:
        return False
    return bool(config.get("model_provider", "openai") == "openai" or table.get("requires_openai_auth"))


def needs_keyring(config: CodexConfig) -> bool:
    """Whether the login may be in the keyring, where it is filed under the folder's path."""
    return uses_login(config) and config.get(_STORE) in ("keyring", "auto")


def may_use_profile(settings: ModelSettings) -> bool:
    return bool(settings.command) and any(HOST.folder().glob(_PROFILES))


def fill_stand_in(folder: Path) -> list[str]:
    """Makes `folder` fit to be CODEX_HOME, and returns the flags to go with it."""
    own = HOST.folder()
    for name in ("config.toml", *(profile.name for profile in own.glob(_PROFILES))):
        (folder / name).write_text(tomlkit.dumps(read_config(name)), "utf-8")
    for name in _LINKED_FILES:
        if (own / name).exists():
            (folder / name).symlink_to(own / name)
    return as_flags({_STORE: "file"})  # a refreshed login that went to the keyring from here would be lost


def flags_in_place(settings: ModelSettings, config: CodexConfig) -> list[str]:
    """The flags for a call from the person's own folder. Raises ModelError if flags are not enough."""
    fix = f'set `{_STORE} = "file"` in Codex\'s config.toml and run `codex login`'
    for path in (HOST.folder() / "AGENTS.md", HOST.folder() / "AGENTS.override.md"):
        if path.is_file() and path.stat().st_size:
            raise ModelError(f"with its login in the keyring, Codex would also send {path}; {fix}")
    if may_use_profile(settings):
        raise ModelError(f"with its login in the keyring, Codex cannot be given a profile; remove `command`, or {fix}")
    chosen = {config["model_provider"]: table} if (table := provider(config)) else {}  # the others may hold keys
    return ["--ignore-user-config", *as_flags(config | {"model_providers": chosen})]


def as_flags(settings: Mapping[str, object]) -> list[str]:
    return [f"--config={key}={_inline(value)}" for key, value in settings.items()]


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_inline(key)}={_inline(item)}" for key, item in value.items()) + "}"
    return str(tomlkit.item(value).as_string())


def _anchor_paths(config: CodexConfig) -> None:
    """Codex takes a relative path from the folder of its settings, which is about to change."""
    if catalog := config.get("model_catalog_json"):
        config["model_catalog_json"] = str(HOST.folder() / Path(catalog).expanduser())
    for table in config.get("model_providers", {}).values():
        if helper := table.get("auth"):
            helper["cwd"] = str(HOST.folder() / Path(helper.get("cwd", ".")).expanduser())
