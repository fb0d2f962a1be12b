"""The languages that can be scored, by file suffix."""

from moodloop.sense.quality.languages.go import GO
from moodloop.sense.quality.languages.python import PYTHON
from moodloop.sense.quality.languages.rust import RUST
from moodloop.sense.quality.languages.script import JAVASCRIPT, TSX, TYPESCRIPT

LANGUAGES = {
    ".py": PYTHON,
    **dict.fromkeys((".ts", ".mts", ".cts"), TYPESCRIPT),
    ".tsx": TSX,
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), JAVASCRIPT),
    ".go": GO,
    ".rs": RUST,
}
