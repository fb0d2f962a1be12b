"""What the backends that call an API through its SDK share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from moodloop.backends.contract import ModelError, key_in
from moodloop.store.config import ModelSettings
from moodloop.text.redact import redacted_excerpt

RETRIES = 2  # by the SDK, after a 429 or a server error, and within the call's deadline
CUT_SHORT = "the answer was cut short at the model's token limit"


@dataclass(frozen=True)
class Endpoint:
    url: str | None  # None for the vendor's own
    model: str
    key: str = field(repr=False)


def endpoint(settings: ModelSettings, vendor_variable: str) -> Endpoint:
    """The server, model and key to use. The vendor's key goes to another server only if `api_key_env` says so."""
    if settings.base_url and not settings.base_url.startswith(("http://", "https://")):
        raise ModelError("base_url in config.toml must begin with http:// or https://")
    if not (settings.name or settings.base_url):
        raise ModelError(f"the {settings.backend} backend needs the model's `name` in config.toml")
    variable = settings.api_key_env or ("" if settings.base_url else vendor_variable)
    key = key_in(variable) if variable else "none"  # the SDKs insist on one
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"the environment variable {variable} holds characters that no API key has")
    return Endpoint(settings.base_url or None, settings.name or "default", key)


@contextmanager
def as_model_error(server: Endpoint) -> Iterator[None]:
    """Turns any error into a ModelError, since an SDK lets a reply in the wrong format surface as almost anything."""
    try:
        yield
    except Exception as error:
        cause = f"{error} {error.__cause__ or ''}"
        if len(server.key) > len("none"):  # servers quote a key that they refuse
            cause = cause.replace(server.key, "[redacted]")
        raise ModelError(redacted_excerpt(f"{server.url or 'the API'}: {cause}", 300)) from error
