"""The files whose contents no model is shown, redacted or not."""

import re
from fnmatch import translate

_NAMES = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", "credentials", "credentials.json"),
    *("*.pem", "*.key", "*.p12", "*.tfvars", "*.tfstate", "id_rsa*", "id_ecdsa*", "id_ed25519*"),
    *(".pgpass", ".my.cnf", ".git-credentials", ".htpasswd", ".dev.vars", "kubeconfig", "*.jks", "*.pfx"),
    *("secrets.json", "secrets.toml", "secrets.y*ml"),
)
_NAME = re.compile("|".join(map(translate, _NAMES)), re.IGNORECASE)
_WORD = re.compile(r"[\w.-]+")


def is_store_of_secrets(name: str) -> bool:
    """Whether a file of this name is likely to hold secrets."""
    return _NAME.match(name) is not None


def names_a_store_of_secrets(text: str) -> bool:
    """Whether a path, a command or a line of output has the name of such a file in it."""
    return any(map(is_store_of_secrets, _WORD.findall(text)))
