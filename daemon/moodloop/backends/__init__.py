"""The ways to reach a model. Each is a module that is named after its value of `backend` in config.toml.

To add one, write what `contract.Backend` lists, and name it below. A host's own client is a backend too, in that
host's folder. `api` and `programs` hold what several share.
"""

from moodloop.hosts import CLIENT_BACKENDS

BACKENDS = (*CLIENT_BACKENDS, "openai", "anthropic", "command")
