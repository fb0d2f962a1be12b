"""What the output of a command that is no known check says about how it went."""

import re

from moodloop_hook.checks.line_globs import plain_ends

_ENDING = 1000  # characters
_LAST_LINES = 8
_LONGEST_LINE = 200
# Each is held to the start or the end of its line, where source code and a search's hits have something else.
_FAILED = re.compile(
    r"""^(?: Traceback\ \(most | panic:\  | thread\ '.{0,80}'\ .{0,12}panicked | Exception\ in\ thread
           | Unhandled\ [eE]xception | (?:PHP\ )?(?:Fatal|Parse)\ error | Segmentation\ fault | npm\ (?:ERR!|error)
           | (?:Uncaught\ |Caused\ by:\ )?[\w.]{0,80}(?:Error|Exception)(?:\ \[\w{1,40}\])?(?::|$)
           | (?:error|ERROR|fatal|FATAL)(?:\[\w{1,12}\]|\ \w{1,8}\d)?: | \S{1,120}:\d+:\ (?:fatal\ )?error\b
           | \S{1,120}:\d+:in\ .*\([\w:]{1,60}Error\)$ | HTTP/[\d.]+\ 5\d\d | .{0,40}Internal\ Server\ Error )
    | ^\ {0,8}(?: [❌✗✘✖] | \[?(?:FAIL(?:ED|URE)?)\b(?!\ ?[=(,]|:?\ +0\b) | not\ ok\ \d | Failed\ to\ [a-z] )
    | (?:[:.>-]\ |\ \ )(?:[❌✗✘✖]|\[?FAIL(?:ED)?\]?)$ | ^[\w ]{1,60}\ (?:FAILED|failed(?:!|\ with\ |:\ (?!\ *0\b)))
    | :\ command\ not\ found$ | ^(?!ls:|cat:|head:|tail:|grep:|find:|rm:).{1,200}\ No\ such\ file\ or\ directory$""",
    re.VERBOSE,
)
# Most outputs hold none of these, and one search says so sooner than reading the lines does.
_MAY_HAVE_FAILED = re.compile(r"rror|ERR|xception|ail|FA[IT]|fatal|panic|Traceback|fault|[❌✗✘✖]|not |No such|HTTP/")
_EXPECTED = re.compile(
    r"\b(?:as expected|expected (?:\w{1,12} )?(?:error|exception|fail)|correctly|caught|0 errors)|\(expected\)",
    re.IGNORECASE,
)
_ALL_WELL = re.compile(
    r"\ball\b.{0,40}\b(?:pass|succe|ok\b|good|work)|^\W{0,8}(?:success|passed|ok$)|(?<!un)successful", re.IGNORECASE
)
_HOST_REFUSED = re.compile(r"tool_use_error|want to proceed|equest interrupted|ermission to use|requires approval")


def printed_failure(output: str) -> str:
    """The line near the end of an output that reports a crash or a failure, or "" if it ends well.

    An error that the output calls expected, or that a closing word of success follows, is one that a script provoked.
    """
    ending = output[-_ENDING:]
    if not _MAY_HAVE_FAILED.search(ending):
        return ""
    lines = [line[:_LONGEST_LINE].rstrip() for line in plain_ends(ending).split("\n") if line.strip()]
    if len(output) > _ENDING:
        del lines[:1]  # it may be cut in two
    # A stack's frames may follow its message.
    unindented = [line for line in lines if not line.startswith(("    ", "\t"))]
    for line in reversed(unindented[-_LAST_LINES:]):
        if _FAILED.search(line):
            if not _EXPECTED.search(line):
                return line
        elif _ALL_WELL.search(line):
            break
    return ""


def was_refused(output: str) -> bool:
    """Whether the host, and not the command, gave the error."""
    return _HOST_REFUSED.search(output[:300]) is not None
