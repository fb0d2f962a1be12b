"""Model-written messages in each supported language, for the tests and for fitting the complaint model."""

import tomllib
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent.parent / "sense" / "person" / "examples"


class Example(NamedTuple):
    language: str
    kind: str
    text: str
    previous: str


def written_examples() -> list[Example]:
    """Each file has the agent's `previous` reply, and under each kind one message a line.

    A line may bring its own reply, as `reply >> message`, and `\\n` stands for a line break.
    """
    examples = []
    for path in sorted(FOLDER.glob("*.toml")):
        kinds = tomllib.loads(path.read_text(encoding="utf-8"))
        previous = kinds.pop("previous")
        for kind, lines in kinds.items():
            for line in lines.strip().splitlines():
                reply, _, text = line.replace("\\n", "\n").rpartition(" >> ")
                examples.append(Example(path.stem, kind, text, reply or previous))
    return examples
