"""The pattern for a run of tests whose output is piped on. It is too long to show, so it is also told by name."""

import re
from functools import cache

_LAUNCHER = r"(uv|poetry|pdm|pipenv|hatch) run|(bundle|pnpm|npm) exec|npx|bunx|pnpm|yarn|bun( run| x)?|python\S*|php"
_WITH_SECRETS = r"(\S+ (run|exec)|dotenv)( \S+)*? --"  # as in `op run -- pytest`
_SCRIPT = r"(npm|pnpm|yarn|bun|turbo|make|just|task|rake|composer|gradlew|mvnw)( -\S+)*( run)? test([:-]\S+)?"
_NO_RUN = r"(?!.* --(help|version|collect-only|co|list|listTests|no-run) )"


def after_piped_tests(pattern: str) -> str:
    """What follows `piped_tests` in the pattern, or all of it. Any other is told without loading the runners."""
    return pattern.removeprefix(piped_tests()) if pattern.startswith(f"^{_NO_RUN}") else pattern


@cache
def piped_tests() -> str:
    """A pattern for any known test runner or a project's test script, as far as a pipe."""
    from moodloop_hook.checks.runners import FAMILIES

    commands = [each for family in FAMILIES.values() for one in family if one.kind == "test" for each in one.commands]
    programs = "|".join(each.removesuffix(" test") for each in commands if each.endswith(" test"))
    others = "|".join(each for each in commands if not each.endswith(" test"))
    runners = re.sub(r"\.", r"\.", f"({programs}) test|{others}")
    return rf"^{_NO_RUN}({_WITH_SECRETS} )?((\S*/)?({_LAUNCHER})( -\S+)* )?(\S*/)?({_SCRIPT}|{runners})( .*)? \| "
