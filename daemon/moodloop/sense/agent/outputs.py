"""Whose output a command shows, and what that says about how it went where no runner's summary tells."""

import re

from moodloop_hook.checks.line_globs import plain_ends

_ENDING = 2000  # characters
_ERROR_WITHIN = 8  # lines from the end. A script that goes on for longer got over it.
_LONGEST_LINE = 200
# A table's frame, a bullet, or the time and name that a logger puts in front.
_DECORATION = re.compile(
    r"^ {0,8}(?:[│┃║] *|[-*•⚠️]{1,2} +|\[?\d[\d/:.,T-]{7,28}(?: \d[\d:.,]{7,15})?Z?\]? (?:- )?(?:[a-z_.]{1,40} - )?)"
)
# Both patterns hold to the start or the end of a line, where source code and a search's hits have something else.
_ERROR = re.compile(
    r"""^(?: Traceback\ \(most | panic:\  | thread\ '.{0,80}'\ .{0,12}panicked | Exception\ in\ thread
           | Unhandled\ [eE]xception | (?:PHP\ )?(?:Fatal|Parse)\ error | Segmentation\ fault | npm\ (?:ERR!|error)
           | (?:Uncaught\ |Caused\ by:\ )?[\w.]{0,80}(?:Error|Exception)(?:\ \[\w{1,40}\])?(?::|$)
           | (?:error|ERROR|fatal|FATAL)(?:\[\w{1,12}\]|\ \w{1,8}\d)?(?::|\ -\ ) | \[(?:ERROR|FATAL)\]
           | \S{1,120}:\d+:\ (?:fatal\ )?error\b | \S{1,120}:\d+:in\ .*\([\w:]{1,60}Error\)$
           | HTTP/[\d.]+\ 5\d\d | .{0,40}Internal\ Server\ Error | curl:\ \(\d | E:\ [A-Z]
           | Failed\ to\ [a-z] | [\w ]{1,60}\ failed(?:[!.]?$|\ with\ |:\ (?!\ *\d))
           | (?!ls:|cat:|head:|tail:|grep:|find:|rm:).{1,200}\ No\ such\ file\ or\ directory$ )
    | .*:\ command\ not\ found$ | .*\ is\ not\ recognized\ as\ """,
    re.VERBOSE,
)
# A script's own judgement of what it tried.
_VERDICT = re.compile(
    r"""^\ {0,8}(?:[❌✗✘✖]|not\ ok\ \d|Assertion\ ?(?:Error|failed)) | .*[:.> -]\ [❌✗✘✖]$
    | ^[^"'`\#=]{0,120}(?=[A-Z]{3})(?<![\w./-])
        (?:FAIL(?:ED|URE)?|MISMATCH|DIFFERENT|EXCEEDED|WRONG|INCORRECT|BROKEN|^BUG)(?:[:!\]]|\.?$|\s+[^=\s])
    | ^[^"'`\#]{0,80}(?<![nN])[eE]xpected:?\ (.{0,60}?[^,]),?\ (?:but\ )?[gG]ot:?\ (?!\1(?:\W|$)|.*(?:[✓✅]|PASS))
    | ^(?=.*(?i:fail|with|passed|still|persists))[\w ,:|/]{0,60}?\b(?i:
          (?:failed|failures):\ +[1-9]\d{0,4}\b(?![.:]\d|\ [a-z])
        | [1-9]\d{0,4}\ (?:[a-z]{1,12}\ )?failed(?:\ ?[,.!(|]|$|\ in\ |\ out\ )
        | (?:completed|finished)\ with\ (?:[1-9]\d{0,4}\ )?(?:error|failure|issue)
        | (?:tests?|verification)\ (?:\d{1,3}\ )?failed(?:[!.]?$|:\ [a-z]) | some\ [a-z]{1,12}\ failed
        | not\ all\ [a-z]{1,12}\ passed | (?:bug|issue|problem)\ (?:is\ )?(?:still\ (?:present|exists)|persists) )""",
    re.VERBOSE,
)
_SHARE_PASSED = re.compile(
    r"\b(\d{1,5})(?:/| of | out of )(\d{1,5}) (?:[a-z]{1,12} )?(?:passed|succeeded)\b|[pP]assed: (\d{1,5})/(\d{1,5})"
)
# An error that was wanted, the state before a change, or a count of none.
_HARMLESS = re.compile(
    r"""\b(?:as\ expected|expected\ (?:\w{1,12}\ )?(?:error|exception|fail)|correctly|caught|should\ (?:fail|be\ rej))
    | \(expected\) | ^\W{0,8}(?:before|old|original)\b | ^\ {0,8}[✅✓✔]
    | \b0\ (?:error|fail) | (?:fail[a-z]{0,4}|errors)(?:\ [a-z]{1,12})?:?\ +0\b""",
    re.IGNORECASE | re.VERBOSE,
)
_ALL_PASSED = re.compile(
    r"\ball\b(?! other).{0,40}\b(?:pass|succe|good|work)|^ok\b|\b0 fail|^\W{0,40}(?:tests:? +)?[1-9]\d* pass",
    re.IGNORECASE,
)
_WENT_WELL = re.compile(r"^\W{0,8}(?:success(?! rate)|pass)|\bpass(?:ed)?$|\bsuccessful|^ {0,8}[✅✓✔]", re.IGNORECASE)
# Half of all commands only read, and one match says so far sooner than splitting them does.
_ONLY_READS = re.compile(
    r"""(?:
        (?: cd | ls | grep | rg | head | tail | wc | sort | echo | jq | sleep | gh | pkill | lsof | ps | pwd | which
          | true | sed\ -n | find(?!.{0,300}-delete) | git\ (?:log|diff|show|add|fetch|rev-parse) )\b
        (?: [^'"\\;&|<>\n`(]++ | '[^']*+' | "(?:[^"\\]++|\\.)*+" | >&1 | >/dev/null )*+
        (?: (?:&&|\|\|?|;|\n) \s*+ | \Z )
    )++""",
    re.VERBOSE | re.DOTALL,
)
_READS_LOG = re.compile(r"\b(?:logs|journalctl|dmesg)\b(?!/)|(?:^|[;&\n] ?)(?:cat|tail|grep|rg) [^|;&<>\n]{1,200}$")
_HOST_REFUSED = re.compile(r"tool_use_error|want to proceed|equest interrupted|ermission to use|requires approval")


def printed_failure(output: str) -> str:
    """The line near the end of an output that reports a crash or a failure, or "" if it ends well.

    An error that the output calls expected, or that a word of success follows, is one that a script provoked.
    A verdict stands in a list of results, until the script says that all passed or goes on to other things that do.
    """
    ending = output[-_ENDING:]
    lines = plain_ends(ending).split("\n")[len(output) > _ENDING :]  # the first may be cut in two
    # A stack's frames may follow its message, and are not counted.
    lines = [line[:_LONGEST_LINE].rstrip() for line in lines if line.strip() and not line.startswith(("    ", "\t"))]
    has_traceback = "Traceback (most" in ending  # a program may log its shutdown at length after one
    went_well, distance = False, 0
    for line in reversed(lines):
        if is_verdict(line):
            return line
        if _ERROR.match(_DECORATION.sub("", line)):
            if (distance < _ERROR_WITHIN or has_traceback) and not went_well and not _HARMLESS.search(line):
                return line
        elif _ALL_PASSED.search(line):
            break
        if _WENT_WELL.search(line):
            went_well = True
        else:
            distance += 1
        if went_well and distance >= _ERROR_WITHIN:
            break
    return ""


def is_verdict(line: str) -> bool:
    """Whether a line is a script's own word that what it tried went wrong, where an error might be the script's."""
    found = _SHARE_PASSED.search(line) if "assed" in line or "succeeded" in line else None
    share = [int(number) for number in found.groups() if number] if found else []
    is_bad = _VERDICT.match(_DECORATION.sub("", line)) or (share and share[0] < share[1])
    return bool(is_bad) and not _HARMLESS.search(line)


def only_reads(command: str) -> bool:
    """Whether a command line surely only looks at things."""
    return _ONLY_READS.fullmatch(command) is not None


def shows_a_log(command: str) -> bool:
    """Whether a command line's output ends with a log or a file, whose errors are not the command's own."""
    return _READS_LOG.search(command[-300:]) is not None


def was_refused(output: str) -> bool:
    """Whether the host, and not the command, gave the error."""
    return _HOST_REFUSED.search(output[:300]) is not None
