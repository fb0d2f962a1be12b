"""The languages that can be scored, by file suffix."""

from moodloop.quality.languages.go import GO
from moodloop.quality.languages.python import PYTHON
from moodloop.quality.languages.rust import RUST
from moodloop.quality.languages.script import JAVASCRIPT, TSX, TYPESCRIPT

LANGUAGES = {
    ".py": PYTHON,
    **dict.fromkeys((".ts", ".mts", ".cts"), TYPESCRIPT),
    ".tsx": TSX,
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), JAVASCRIPT),
    ".go": GO,
    ".rs": RUST,
}
