"""The settings of config.toml."""

import difflib
import os
import re
import tomllib
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from moodloop.backends import BACKENDS
from moodloop.errors import MoodloopError
from moodloop.store.files import read_text, write_atomically
from moodloop.store.home import Home
from moodloop_hook.project import holds_projects


def _not_boolean(value: object) -> object:
    """Refuses a boolean. pydantic reads true as 1, so `retention_days = true` would delete nearly all history."""
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


Positive = Annotated[int, BeforeValidator(_not_boolean), Field(ge=1)]
if TYPE_CHECKING:
    BackendName = str
else:
    BackendName = Literal["none", *BACKENDS]

# Where pydantic speaks of Python's types, and not of what to write.
_ADVICE = {
    "tuple_type": 'write a list of words, as in ["llm", "-m", "some-model"]',
    "model_type": "this is a section: write its name in [brackets], with its keys below",
}


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Thresholds(Section):
    """How often something must happen before it is proposed."""

    observed_occurrences: Positive = 3
    observed_sessions: Positive = 2
    said_sessions: Positive = 2
    max_pending: Positive = 10


class ModelSettings(Section):
    backend: BackendName = "none"
    name: str = ""
    command: tuple[str, ...] = ()
    base_url: str = ""
    api_key_env: str = ""
    timeout_seconds: Annotated[float, BeforeValidator(_not_boolean), Field(gt=0, le=86_400)] = 120
    calls_per_run: Positive = 10
    calls_per_day: Positive = 50
    batch_characters: Annotated[Positive, Field(ge=1000, le=1_000_000)] = 80_000
    exclude_projects: tuple[str, ...] = ()

    def deadline(self, characters: int) -> float:
        """The seconds that a call may take. Unless the person has set them, a longer prompt gets more."""
        return self.timeout_seconds + (0 if "timeout_seconds" in self.model_fields_set else characters // 125)


class QualitySettings(Section):
    """The limits of the quality score. Each is the most that passes."""

    enabled: bool = True
    max_functions: Positive = 20
    max_function_lines: Positive = 60
    max_nesting: Positive = 4
    max_branches: Positive = 12
    max_parameters: Positive = 5
    max_interface_methods: Positive = 10
    max_class_methods: Positive = 20
    max_io_kinds: Positive = 2
    max_import_depth: Positive = 2
    max_type_cases: Positive = 6


class Config(Section):
    v: Literal[1] = 1
    analytics: bool | None = None  # unset until `install` has asked
    mood_tag: bool = True
    footer: Literal["full", "warnings"] = "full"
    keep_excerpts: bool = True
    retention_days: Annotated[Positive, Field(le=36_500)] | None = None
    desktop_notice: bool = False
    proposals: Thresholds = Field(default_factory=Thresholds)
    quality: QualitySettings = Field(default_factory=QualitySettings)
    model: ModelSettings = Field(default_factory=ModelSettings)
    light_model: ModelSettings | None = None

    @property
    def light(self) -> ModelSettings:
        return self.light_model or self.model

    @property
    def message_model(self) -> ModelSettings:
        """The model that is sent the person's messages. With no excerpts kept, only the light one ever is."""
        return self.model if self.model.backend != "none" and self.keep_excerpts else self.light

    def excludes(self, project: str) -> bool:
        """Whether no model may read the project."""
        return any(names_project(entry, project) for entry in self.excluded)

    def using(self, backend: str) -> "Config":
        """These settings with one backend doing everything. Another backend's name and address do not carry over."""
        own = next((each for each in (self.model, self.light) if each.backend == backend), self.model)
        foreign = {"name", "command", "base_url", "api_key_env"} if own.backend not in (backend, "none") else set()
        fields = own.model_dump(exclude_unset=True, exclude=foreign) | {"exclude_projects": self.excluded}
        model = ModelSettings.model_validate(fields | {"backend": backend})
        return self.model_copy(update={"model": model, "light_model": None})

    @property
    def excluded(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.model.exclude_projects + self.light.exclude_projects))

    @property
    def uses_a_model(self) -> bool:
        return self.model.backend != "none" or self.light.backend != "none"


_SECTIONS: dict[str, type[Section]] = {
    "at the top, above the first [section]": Config,
    "under [proposals]": Thresholds,
    "under [quality]": QualitySettings,
    "under [model]": ModelSettings,
}


def names_project(entry: str, project: str) -> bool:
    """Whether the entry is its name, its folder or a folder above it, with * for anything, or a folder inside it."""
    entry = os.path.normpath(os.path.expandvars(os.path.expanduser(entry.strip())))
    globs = (entry, os.path.realpath(entry)) if os.path.isabs(entry) else (f"*/{entry}",)
    folders = [str(folder).casefold() for folder in (project, *Path(project).parents)]
    above = any(fnmatch(folder, glob.casefold().replace("[", "[[]")) for glob in globs for folder in folders)
    return above or (not holds_projects(project) and any(Path(glob).is_relative_to(project) for glob in globs))


def load_config(home: Home) -> Config:
    if not home.config.exists():
        return Config()
    text = read_text(home.config)
    try:
        return Config.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise MoodloopError(f"{home.config}: not valid TOML: {error}") from error
    except ValidationError as error:
        problems = (f"{home.config}{_describe(text, dict(problem))}" for problem in error.errors())
        raise MoodloopError("\n".join(problems)) from error


def set_setting(home: Home, key: str, value: object) -> None:
    """Changes one dotted key, such as "model.backend", keeping the rest of the file and its comments."""
    import tomlkit

    load_config(home)  # never rewrite a file that is not understood
    document = tomlkit.parse(read_text(home.config) if home.config.exists() else "")
    table, _, name = key.rpartition(".")
    (document.setdefault(table, tomlkit.table()) if table else document)[name] = value
    write_atomically(home.config.resolve(), tomlkit.dumps(document))


def _describe(text: str, problem: dict[str, Any]) -> str:
    keys = [key for key in problem["loc"] if isinstance(key, str)]
    place = f", line {_line_of(text, keys)}: "
    if problem["type"] != "extra_forbidden":
        advice = _ADVICE.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        return f"{place}{'.'.join(keys)} = {problem['input']!r}: {advice}"
    if homes := [name for name, section in _SECTIONS.items() if keys[-1] in section.model_fields]:
        return f"{place}{'.'.join(keys)} is in the wrong place; it belongs {homes[0]}"
    valid = [name for section in _SECTIONS.values() for name in section.model_fields]
    close = difflib.get_close_matches(keys[-1].lower(), valid, n=1)
    return f"{place}unknown key {'.'.join(keys)}" + (f"; did you mean {close[0]}?" if close else "")


def _line_of(text: str, keys: list[str]) -> int:
    """The line of a dotted key. tomllib keeps no positions, so each part is looked for after the one before it."""
    position = 0
    for key in keys:
        if match := re.compile(rf"""^[^#\n]*?(?<![\w-]){re.escape(key)}["']?\s*[=\].]""", re.M).search(text, position):
            position = match.start()
    return text.count("\n", 0, position) + 1
