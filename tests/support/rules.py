"""The one way in which a test puts a rule in place without approving it."""

import json

from pydantic_core import to_jsonable_python

NO_STASH = {"never": {"command": "^git stash"}}
VERIFY = {"after": {"path": "src/**"}, "then": {"command": "^bun run verify"}}
VERIFY_BEFORE_PUSH = VERIFY | {"before": {"command": "^git push"}}


def write_rule(box, id_, text, scope="user", folder="rules", **fields):
    """The path of a new rule file, written as a person might write it."""
    fields = to_jsonable_python({"id": id_, "scope": str(scope), "approved": "2026-01-01T00:00:00Z", **fields})
    path = box.state / folder / f"{id_}-rule.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    front_matter = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())
    path.write_text(f"---\n{front_matter}---\n{text}\n")
    return path
