"""The programming languages that can be scored, by file suffix. go.py is the shortest to copy from."""

from moodloop.quality.languages.go import GO
from moodloop.quality.languages.javascript import JAVASCRIPT, TSX, TYPESCRIPT
from moodloop.quality.languages.python import PYTHON
from moodloop.quality.languages.rust import RUST

LANGUAGES = {
    ".py": PYTHON,
    **dict.fromkeys((".ts", ".mts", ".cts"), TYPESCRIPT),
    ".tsx": TSX,
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), JAVASCRIPT),
    ".go": GO,
    ".rs": RUST,
}
