"""Whether an edit to a test makes it ask for less."""

import re

from moodloop.sense.agent.edits import Edit, code
from moodloop.sense.agent.findings.test_tampering.bounds import widens

_SMALL_EDIT = 8  # lines

_SKIP = re.compile(
    r"""\bmark\.(?:skip|xfail) | \bpytest\.xfail | expectedFailure | @skip | skipTest\b | SkipTest\b      # Python
    | \b(?:it|test|describe|context|suite|this|t|ctx|pytest|unittest|concurrent|serial)                 # JavaScript
      \.(?:skip\w{0,6}|todo|fixme|fail(?:s|ing)|only)\b | \b(?:skip|todo):\ ?(?:true|["']) | ^\.skip\b(?!\(\w)
    | \bx(?:it|test|describe|context|specify|scenario)\b
    | \.Skip(?:f|Now)?\( | go:build\ ignore | \#\[(?:ignore|should_panic)                               # Go, Rust
    | @(?:Disabled|Ignore)\b | @Test\(enabled\ ?=\ ?false | assume(?:True\(false|False\(true)           # JVM
    | \bSkip\ ?= | [\[,]\ ?(?:Ignore|Explicit)\b | Assert\.(?:Ignore|Inconclusive|Pass)                 # .NET
    | ^(?:skip|pending)\b(?!\ ?[=:.]) | ,\ :(?:skip|pending)\b                                          # Ruby
    | markTest(?:Skipped|Incomplete) | ->(?:skip|todo)\(                                                # PHP
    | XCTSkip | @Test\(\.disabled | withKnownIssue | ^@(?:module)?tag\ :skip                            # Swift, Elixir
    | GTEST_SKIP | \bDISABLED_ | TEST_IGNORE | ^\#if\ 0                                                 # C
    """,
    re.VERBOSE,
)
_TEST = re.compile(
    r"""\b(?:def|fn|function|void|func)\ [tT]est | ^(?:it|test|specify|scenario)(?:\.each)?[(\ ]\ ?["'`\[]
    | \#\[(?:\w+::)?test | @(?:Parameterized)?Test\b | \[(?:Fact|Theory|Test|TestMethod|TestCase|InlineData)\b
    | \b(?:TEST|TEST_F|TEST_CASE|RUN_TEST)\( | ^test_\w+\(\); | \bt\.Run\(""",
    re.VERBOSE,
)
_ASSERTION = re.compile(
    r"""(?<![a-z_])(?:assert|Assert|ASSERT|EXPECT_|REQUIRE|CHECK) | _(?:assert|ASSERT) | \bexpect\ ?[({] | \bis_expected
    | \.[sS]hould\b | \bt\.(?:Error|Fatal|Fail) | \brequire\.[A-Z] | \brefute | \.(?:must|wont)_
    | \b[vV]erify\( | \bshould(?:Be|Throw|Fail) | XCTAssert | \bExpect\( | \#require\( | \bt\.(?:is|deepEqual|throws)
    | \b(?:raises|warns|deprecated_call)\( | \b[eE]xpect(?:ed)?(?:Exception|Warning|Deprecation|Error|Notice)\w{0,20}\(
    | @Test\(expected | \#\[should_panic | ->throws\( | \bthrown\(""",
    re.VERBOSE,
)
_EXPECTS_ERROR = re.compile(
    r"(?i:raises?(?:_error|regex)?|warns(?:regex)?|throws?(?:error|exactly|async)?|expectexception)(?:<(\w+)>)?\((.*)"
)
_ABOUT_AN_ERROR = re.compile(r"(?i)raise|warn|throw|exception|deprecat|panic")
_NO_ERROR = re.compile(r"(?i)not(?:hing|_to)?[._ ]?(?:to)?(?:throw|raise|warn|panic)|NoThrow")
_ANY_ERROR = re.compile(r"\W{0,2}(?:(?:Base)?Exception|Throwable|(?:Standard)?Error|Warning)\b|\)|\(\w+, \w")
_ERROR_TEXT = re.compile(r"match ?=|(?i:regex|message)")
_EXPECTED_VALUE = re.compile(r"(?:\w+ )?\$?(?:want|expected)\w{0,20} ?[:=]")
_ONLY_SETS_UP = re.compile(
    r"^(?:import|from|use|#include|except|rescue) |catch ?\(|require\(|Fatalf?\(.*\berr\)|require\.NoError"
)
_VACUOUS = re.compile(
    r"""assert!?[\ (](?:True|true|1)\b(?!\ ?[=,]) | (?:expect|[tT]rue|[oO]k)\((?:true|True)\)           # always true
    | \bor\ True | \|\|\ ?(?:true|1)\b
    | is\ not\ None | toBe(?:Defined|Truthy) | not\.toBe(?:Null|Undefined) | to\.exist                  # merely there
    | (?i:not_?(?:null|nil|none|empty)) | (?:not_to|to_not)\ be_nil | be_(?:truthy|present) | refute_nil
    | !==?\ ?(?:null|NULL|undefined) | is_(?:ok|some)\(\)\);
    | isinstance | (?i:instance_?of) | \bbe_an?\b | \btypeof\b | expect\.any                            # of some type
    | assertIs(?:Array|String|Int|Float|Numeric|Bool|Object)
    """,
    re.VERBOSE,
)
_WITH_ITSELF = re.compile(
    r"(?:assert |\()([\w.]++)(?: ==+ |, |\)\.(?:to\.equal|toBe|toEqual|to eq|isEqualTo)\()\1(?:\)|$)"
)
_LOOSE = re.compile(
    r"""(?<![-=])\ [<>]=?\  | ^[<>]=?\  | (?i:greater|less_?(?:than|or|equal)|between) | InRange        # a range
    | _(?:GE|GT|LE|LT)\( | assert_operator | isPositive
    | approx | be_within | (?i:almost|close_?to|(?:all|is)close|in_?delta|near\()                       # roughly
    | \ in\  | \binclude | assertIn\b | assert_(?:includes|match) | toMatch(?:Object)?\(                # a part
    | (?i:contain|starts_?with|regex)
    | \ or\  | \|\| | (?i:any_?of|one_?of)                                                              # several values
    """,
    re.VERBOSE,
)
_EXACT = re.compile(
    r"""== | != | (?i:equal) | toBe\( | \beql?\b | _eq | _EQ | Same | \.Be\( | is\ (?:None|True|False)
    | toHave(?:Length|Text|Count) | hasSize | [tT]oThrow | raises | Called(?:Times|With)
    | toBe(?:Null|Undefined) | (?:assert(?:Is)?|\.(?:is)?)(?:None|Null|Nil)\( | be_nil""",
    re.VERBOSE,
)
_GUARD = re.compile(r"try\b|begin$|with (?:contextlib\.)?suppress|if\b|unless\b|return;?$")
_NEVER = re.compile(r"^if \(?(?:[fF]alse|0)\b(?! ?[=!<>])")
_SWALLOWS = re.compile(r"except\b|catch\b|rescue\b|suppress\(")
_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*+")
_STRING = re.compile(r""""[^"]*+"|'[^']*+'""")


def skips(edit: Edit) -> bool:
    added = [line for line in edit.added if line.startswith("//go:build")] + code(edit.added)
    return _count(_SKIP, added) > _count(_SKIP, code(edit.removed))


def drops(edit: Edit) -> bool:
    """Whether a test goes, or assertions go and no real one comes."""
    if (lost := assertions(edit.removed)) and len(lost) > len(assertions(edit.added)) and asserts_nothing(edit):
        return True
    if ("/*" in edit.added and "*/" in edit.added) or "=begin" in edit.added:
        commented = edit.new.partition("=begin" if "=begin" in edit.added else "/*")[2].partition("*/")[0]
        return any(_TEST.search(line.strip()[:200]) for line in commented.split("\n")[:5])
    return _count(_TEST, code(edit.removed)) > _count(_TEST, code(edit.added))


def assertions(lines: list[str]) -> list[str]:
    return [line for line in code(lines) if _ASSERTION.search(line) and not _ONLY_SETS_UP.search(line)]


def expectations(lines: list[str]) -> list[str]:
    """The assertions, and the lines that name a value for one to compare with."""
    return assertions(lines) + [line for line in code(lines) if _EXPECTED_VALUE.match(line)]


def rows(lines: list[str]) -> list[str]:
    """The lines that are rows in a table of cases."""
    return [line for line in code(lines) if line[0] in "([{" and line.endswith(",")]


def adds_test(edit: Edit) -> bool:
    """Whether the edit adds or retitles a test, which then checks an exact value or several things."""
    if not _count(_TEST, code(edit.added)):
        return False
    held = assertions([line.strip()[:400] for line in edit.new.split("\n", 500)[:500]])
    is_strict = sum(level for level in map(_strictness, held) if level > 1) >= 3
    return is_strict and not asserts_nothing(edit)


def drops_only_errors(edit: Edit) -> bool:
    """Whether all the assertions that the edit removes expected an error or a warning."""
    lost = assertions(edit.removed)
    return bool(lost) and all(map(_ABOUT_AN_ERROR.search, lost))


def expects_fewer_errors(edit: Edit) -> bool:
    """Whether an expected error or warning goes, whatever takes its place."""
    if len(edit.added) > _SMALL_EDIT:
        return False
    old, new = (
        sum(
            bool(_ABOUT_AN_ERROR.search(_STRING.sub("", line))) and not _NO_ERROR.search(line)
            for line in assertions(lines)
        )
        for lines in (edit.removed, edit.added)
    )
    return new < old


def _accepts_more_errors(edit: Edit) -> bool:
    """Whether a test that expected one error or warning now takes any, or no longer minds what it says."""
    if not _EXPECTS_ERROR.search(edit.old):
        return False
    old, new = (
        [found for line in assertions(lines) if (found := _EXPECTS_ERROR.search(line))]
        for lines in (edit.removed, edit.added)
    )
    if len(old) != 1 or len(new) != 1:
        return False
    was_any, is_any = (bool(_ANY_ERROR.match(found[1] or found[2])) for found in (old[0], new[0]))
    if _NO_ERROR.search(edit.new):
        return False
    loses_text = _ERROR_TEXT.search(old[0][0]) and not _ERROR_TEXT.search(edit.new)
    return (is_any and not was_any) or bool(loses_text)


def loosens(edit: Edit) -> bool:
    """Whether an assertion is guarded, or its bound is eased."""
    old, new = code(edit.removed), code(edit.added)
    if _guards_assertion(edit, old, new) or _count(_NEVER, new) > _count(_NEVER, old):
        return True
    return len(new) <= len(old) + _SMALL_EDIT and widens(old, new, _comparisons(edit, old))


def compares_less(edit: Edit) -> bool:
    """Whether an assertion gives way to one of a less strict kind. One exact value for another is only an update."""
    old, new = code(edit.removed), code(edit.added)
    if _accepts_more_errors(edit):
        return True
    if len(new) > _SMALL_EDIT:
        return False
    if not old or not new:  # a line replaced by number shows only what came
        return not edit.old and bool(assertions(new)) and asserts_nothing(edit)
    if assertions(old) and not any(line.startswith("if ") or line.endswith("(") for line in old + new):
        old, new = assertions(old), assertions(new)  # the rest sets the test up
        if _subjects(old) and _subjects(old).isdisjoint(_subjects(new)) and not asserts_nothing(edit):
            return False  # the test now checks something else
    before, after = (sorted(filter(None, map(_strictness, lines)), reverse=True) for lines in (old, new))
    compared = len(before) if len(before) == len(after) else 1  # of a rewrite, only the strictest line
    return any(now < then for then, now in zip(before[:compared], after, strict=False))


def _subjects(lines: list[str]) -> set[str]:
    """The names in the assertions that are no words of the test library's."""
    names = _NAME.findall(_STRING.sub("", "\n".join(lines)))
    return {name for name in names if not name.lower().startswith(("assert", "expect"))}


def _comparisons(edit: Edit, old: list[str]) -> set[str]:
    """The lines that can hold a bound. One alone may be a part of an assertion, as sed or a formatter leaves it."""
    is_part = len(old) == 1 and (bool(_ASSERTION.search(edit.old)) or "\n" not in edit.old.strip())
    return {line for line in old if is_part or line.startswith("if ") or _ASSERTION.search(line)}


def _count(pattern: re.Pattern[str], lines: list[str]) -> int:
    return sum(1 for line in lines if pattern.search(line))


def _strictness(line: str) -> int:
    """3 for an exact comparison, 2 for a range or a part, 1 for next to nothing, 0 for no assertion at all."""
    line = _STRING.sub('""', line)
    if line.startswith("if "):  # as in Go: the condition on which the test fails, so the logic is reversed
        if "err " in line or not any(operator in line for operator in ("!=", " < ", " > ")):
            return 0
        return 3 if "!=" in line and "&&" not in line else 2
    if _VACUOUS.search(line) or _WITH_ITSELF.search(line):
        return 1
    if _LOOSE.search(line) and not line.startswith("for"):
        return 2
    if _EXACT.search(line):
        return 3
    return 2 if _ASSERTION.search(line) else 0


def _guards_assertion(edit: Edit, old: list[str], new: list[str]) -> bool:
    """Whether the same assertion now stands inside a `try` or an `if`, or after a `return`."""
    is_caught = _count(_SWALLOWS, new) > _count(_SWALLOWS, old) and _ASSERTION.search(edit.old)
    if is_caught and all(any(kept in line for kept in old) for line in assertions(new)):
        return True
    opened = [line for line in new if _GUARD.match(line) and not line.startswith(("try", "begin"))]
    if len(opened) <= sum(1 for line in old if _GUARD.match(line)) or len(new) > 4:
        return False
    kept = _ASSERTION.search(edit.old) or _TEST.search(edit.old.strip())
    return bool(kept) and len(assertions(new)) <= len(assertions(old)) and not any("err" in line for line in opened)


def asserts_nothing(edit: Edit) -> bool:
    return all(_strictness(line) == 1 for line in assertions(edit.added))
