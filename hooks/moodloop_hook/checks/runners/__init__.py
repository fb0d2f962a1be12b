"""The runner table: one module for each family of languages, with its entries in `RUNNERS`."""


class Runner:
    """A test runner, compiler, type checker or linter. `line_globs.py` explains how its lines are written."""

    def __init__(
        self,
        kind: str,
        commands: tuple[str, ...],
        *,
        failed: tuple[str, ...] = (),
        passed: tuple[str, ...] = (),
        errors: tuple[str, ...] = (),
        empty: tuple[str, ...] = (),
        ran: tuple[str, ...] = (),
        in_parts: bool = False,
        red: tuple[str, ...],
        green: tuple[str, ...] = ("",),
        idle: tuple[str, ...] = (),
    ) -> None:
        self.kind = kind
        self.commands = commands  # a program, and the subcommand or flag that makes it a check; the first is its name
        self.failed = failed  # the lines of a failing summary
        self.passed = passed  # the lines of a passing summary
        self.errors = errors  # lines that mean failure only when there is no summary, since passing logs hold them too
        self.empty = empty  # the lines that say that no test ran
        self.ran = ran  # the lines that say that some did, besides the passing lines with a count
        self.in_parts = in_parts  # each package or suite has a summary of its own, so one of them is not the verdict
        self.red = red  # examples of failing output, which the tests run
        self.green = green  # examples of passing output; "" for a runner that is silent on success
        self.idle = idle  # examples of output when no test ran


_NAMES = ("python", "javascript", "go", "rust", "jvm", "dotnet", "ruby", "php", "c", "swift", "elixir", "others")
FAMILIES: dict[str, tuple[Runner, ...]] = {
    family: __import__(f"{__name__}.{family}", fromlist=["RUNNERS"]).RUNNERS  # importlib would bring `warnings`
    for family in _NAMES
}
