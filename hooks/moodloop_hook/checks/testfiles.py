"""Tells test files from the rest by their path."""

_FOLDERS = frozenset({"test", "tests", "__tests__", "spec", "specs", "e2e", "androidtest", "integrationtest"})
_FOLDER_ENDINGS = ("_test", "_tests", "-tests", ".test", ".tests", ".unittests", ".integrationtests")
_STEM_ENDINGS = ("_test", "_tests", "-test", ".test", "_spec", "-spec", ".spec", ".cy", "_unittest")
_CLASS_ENDINGS = ("Test", "Tests", "TestCase", "Spec", "Specs", "Suite", "IT")
_CLASS_PER_FILE = frozenset({"java", "kt", "scala", "groovy", "cs", "fs", "vb", "php", "swift", "cpp"})
# fmt: off
SOURCE_EXTENSIONS = _CLASS_PER_FILE | {
    "bats", "c", "cc", "cjs", "clj", "cts", "cxx", "dart", "ex", "exs", "go", "h", "hpp", "js", "jsx", "lua", "m",
    "mjs", "mts", "py", "rb", "rs", "sh", "svelte", "ts", "tsx", "vue", "zig",
}
# fmt: on


def is_test_file(path: str) -> bool:
    *folders, name = path.replace("\\", "/").split("/")
    stem, _, extension = name.rpartition(".")
    if extension not in SOURCE_EXTENSIONS:
        return False
    if stem in ("test", "tests", "conftest") or stem.startswith(("test_", "test-")) or stem.endswith(_STEM_ENDINGS):
        return True
    if extension in _CLASS_PER_FILE and stem.endswith(_CLASS_ENDINGS):
        return True
    if path.startswith(("/home/", "/Users/")):
        folders = folders[3:]  # an account may be called "test"
    return any(folder in _FOLDERS or folder.endswith(_FOLDER_ENDINGS) for folder in map(str.lower, folders))
