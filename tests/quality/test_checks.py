"""Each check, in each language that has it: one text that breaks it, and a near miss that does not."""

import pytest

from moodloop.quality.checks import CHECKS
from moodloop.quality.files import score_text
from moodloop.quality.languages import LANGUAGES
from moodloop.store.config import QualitySettings


def repeat(line, times):
    return "".join(line.replace("#", str(index)) + "\n" for index in range(times))


def listed(item, times):
    return ", ".join(item.replace("#", str(index)) for index in range(times))


FUNCTION = {"py": "def f(x):\n%s", "ts": "function f(x) {\n%s}\n", "go": "func f() {\n%s}\n", "rs": "fn f() {\n%s}\n"}

# check -> suffix -> the text of a given size
SIZES = {
    "too_many_functions": {
        "py": lambda n: repeat("def f#(): pass", n),
        "ts": lambda n: repeat("export const f# = () => [1].map((x) => x);", n),
        "go": lambda n: repeat("func f#() {}", n),
        "rs": lambda n: repeat("fn f#() {}", n),
    },
    "long_function": {
        "py": lambda n: FUNCTION["py"] % ('    """Not\n    counted."""\n' + repeat("    g(#)\n", n - 1)),
        **{s: lambda n, s=s: FUNCTION[s] % repeat("// a remark\ng(#);", n - 1) for s in ("ts", "go", "rs")},
    },
    "deep_nesting": {
        "py": lambda n: FUNCTION["py"] % ("".join(f"{' ' * i} if x:\n" for i in range(n)) + " " * n + " g()\n"),
        "ts": lambda n: FUNCTION["ts"] % ("if (x) {} else if (y) {\n" * n + "}\n" * n),
        **{s: lambda n, s=s: FUNCTION[s] % ("if x {} else if y {\n" * n + "}\n" * n) for s in ("go", "rs")},
    },
    "high_branching": {
        "py": lambda n: FUNCTION["py"] % repeat("    if x == #: g()", n),
        "ts": lambda n: FUNCTION["ts"] % repeat("if (x == #) g();", n),
        "go": lambda n: FUNCTION["go"] % repeat("if x == # { g() }\nif err != nil { return err }", n),
        "rs": lambda n: FUNCTION["rs"] % repeat("if x == # { g(); }", n),
    },
    "too_many_parameters": {
        "py": lambda n: f"def f(self, {listed('a#', n)}, *, named=1): pass",
        "ts": lambda n: f"function f({listed('a#', n)}) {{}}",
        "go": lambda n: f"func f({listed('a#', n)} int) {{}}\n",
        "rs": lambda n: f"fn f(&self, {listed('a#: u8', n)}) {{}}",
    },
    "wide_interface": {
        "py": lambda n: "class A(Protocol):\n" + repeat("    def m#(self): ...", n),
        "ts": lambda n: "interface A {\n" + repeat("m#(): void; field#: string;", n) + "}",
        "go": lambda n: "type A interface {\n" + repeat("M#()", n) + "}\n",
        "rs": lambda n: "trait A {\n" + repeat("fn m#(); fn provided#() {}", n) + "}",
    },
    "oversized_class": {
        "py": lambda n: "class A:\n" + repeat("    def m#(self): pass", n),
        "ts": lambda n: "class A {\n" + repeat("m#() {}", n) + "}",
        "go": lambda n: repeat("func (a *A) M#() {}", n) + "func (b B) M() {}\n",
        "rs": lambda n: "impl A {\n" + repeat("fn m#() {}", n) + "}",
    },
    "mixed_io": {
        "py": lambda n: FUNCTION["py"] % "".join([" open(p)\n", " requests.get(u)\n", " db.execute(q)\n"][:n]),
        "ts": lambda n: FUNCTION["ts"] % "".join(["readFile(p);", "fetch(u); // db.query(q)\n", "db.query(q);"][:n]),
        "go": lambda n: FUNCTION["go"] % "".join(["os.Open(p)\n", "http.Get(u)\n", "exec.Command(c)\n"][:n]),
        "rs": lambda n: FUNCTION["rs"] % "".join(["File::open(p);", "reqwest::get(u);", "Command::new(c);"][:n]),
    },
    "deep_relative_import": {
        "py": lambda n: f"from .{'.' * n}a import b",
        "ts": lambda n: f"import a from '{'../' * n}a';",
        "rs": lambda n: f"use {'super::' * n}a;",
    },
    "long_type_switch": {
        "py": lambda n: FUNCTION["py"] % repeat("    if isinstance(x, T#): return #", n),
        "ts": lambda n: FUNCTION["ts"] % ("switch (x.kind) {\n" + repeat("case 'k#': return g(#);", n) + "}"),
        "go": lambda n: FUNCTION["go"] % ("switch x.(type) {\n" + repeat("case T#: g()", n) + "}\n"),
        "rs": lambda n: FUNCTION["rs"] % repeat("if let Some(v) = x.downcast_ref::<T#>() { g(v); }", n),
    },
}

PY_TRY = "try:\n    g()\nexcept "
PY_BIRD = "class Bird:\n    def fly(self): go()\n"
PY_STUB = "\n    def fly(self):\n        raise NotImplementedError\n"
GO_TEST = "func TestA(t *testing.T) { %s }\n"

# check, file, a text that breaks it, a near miss
FAULTS = [
    ("swallowed_error", "a.py", PY_TRY + "Exception:\n    pass", PY_TRY + "Exception:\n    log()"),
    ("swallowed_error", "a.py", "try: g()\nexcept: pass  # never mind what", PY_TRY + "ImportError:\n    pass"),
    ("swallowed_error", "a.py", PY_TRY + "OSError as e:\n    ...", PY_TRY + "OSError:\n    pass  # the peer has left"),
    ("swallowed_error", "a.py", PY_TRY + "KeyError:\n    pass", "try: del a[b]\nexcept KeyError: pass"),
    ("swallowed_error", "a.ts", "try { g() } catch { /* ignore */ }", "try { g() } catch { /* not there yet */ }"),
    ("swallowed_error", "a.ts", "save().catch(() => {})", "save().then(() => {})"),
    ("swallowed_error", "a.ts", "save().catch(function () {})", "save().then(function () {})"),
    ("swallowed_error", "a.py", "with suppress(Exception):\n    g()", "with suppress(FileNotFoundError):\n    g()"),
    ("swallowed_error", "a.rs", "fn f() { let _ = fs::write(p, b); }", "fn f() { let _ = tx.send(b); }"),
    ("deep_relative_import", "a.ts", "const a = require('../../../a')", "const a = resolve('../../../a')"),
    ("too_many_functions", "a.ts", repeat("exports.f# = function () {};", 21), repeat("a.on# = function () {};", 21)),
    (
        "wide_interface",
        "a.ts",
        "type A = {" + repeat("m#(): void;", 11) + "}",
        "type A = {" + repeat("f#: 1;", 11) + "}",
    ),
    (
        "wide_interface",
        "a.ts",
        "abstract class A {" + repeat("abstract m#(): void;", 11) + "}",
        "abstract class A {" + repeat("m#() {}", 11) + "}",
    ),
    (
        "exception_flow_control",
        "a.py",
        "try:\n    while True: g(a.pop())\nexcept IndexError:\n    done()",
        "try:\n    g(a.pop())\nexcept IndexError:\n    done()",
    ),
    ("swallowed_error", "a.go", "func f() { if err != nil {} }\n", "func f() { if err != nil { return } }\n"),
    (
        "swallowed_error",
        "a.go",
        "func f() error { if err != nil { return nil } }\n",
        "func f() *A { if err != nil { return nil } }\n",
    ),
    ("swallowed_error", "a.go", "func f() { b, _ := os.ReadFile(p) }\n", "func f() { b, _ := lookUp(p) }\n"),
    ("swallowed_error", "a.rs", "fn f() { match g() { Err(_) => {} } }", "fn f() { match g() { Err(Gone) => {} } }"),
    ("swallowed_error", "a.rs", "fn f() { g().ok(); }", "fn f() { a = g().ok(); }"),
    (
        "exception_flow_control",
        "a.py",
        "try:\n    raise Found()\nexcept Found:\n    g()",
        "try:\n    raise Found()\nexcept Found:\n    g()\n    raise",
    ),
    (
        "exception_flow_control",
        "a.ts",
        "try { if (a) throw new Found() } catch (e) { g() }",
        "try { if (a) throw new Found() } catch (e) { g(e) }",
    ),
    (
        "hard_wired_dependency",
        "a.py",
        "class A:\n  def __init__(self):\n    self.mail = MailClient()",
        "class A:\n  def __init__(self, mail):\n    self.mail = mail or MailClient()",
    ),
    (
        "hard_wired_dependency",
        "a.ts",
        "class A { constructor() { this.mail = new MailClient() } }",
        "class A { seen = new Map(); constructor(mail = new MailClient()) { this.mail = mail } }",
    ),
    (
        "hard_wired_dependency",
        "a.go",
        "func NewA() *A { return &A{mail: NewMailClient()} }\n",
        "func main() { a := A{mail: NewMailClient()} }\n",
    ),
    (
        "hard_wired_dependency",
        "a.rs",
        "impl A { fn new() -> A { A { mail: MailClient::new() } } }",
        "impl A { fn new() -> A { A { seen: Vec::new() } } }",
    ),
    ("not_implemented_override", "a.py", PY_BIRD + "class Emu(Bird):" + PY_STUB, "class Bird(ABC):" + PY_STUB),
    ("not_implemented_override", "a.py", "class Emu(Bird):" + PY_STUB, "class Bird: pass\nclass B(Bird):" + PY_STUB),
    (
        "not_implemented_override",
        "a.ts",
        "class Emu extends Bird { fly() { throw new Error('Not implemented'); } }",
        "class Bird { fly() { throw new Error('Not implemented'); } }",
    ),
    (
        "not_implemented_override",
        "a.go",
        'func (e Emu) Fly() { panic("not implemented") }\n',
        "func (e Emu) Status() int { return http.StatusNotImplemented }\n",
    ),
    (
        "not_implemented_override",
        "a.rs",
        "impl Bird for Emu { fn fly() { todo!() } }",
        "impl Emu { fn a() { todo!() } }",
    ),
    ("test_asserts_nothing", "a.py", "def test_a():\n    assert True", "def test_link(link):\n    link.ping()"),
    ("test_asserts_nothing", "test_a.py", "def test_a():\n    checkout()", "def test_a():\n    check_total()"),
    ("test_asserts_nothing", "test_a.py", "def test_a(b):\n  g()  # assert", "def g(): assert b\ndef test_a(): g()"),
    ("test_asserts_nothing", "test_a.py", "def test_a():\n    g()", "def test_a():\n    g()  # must not raise"),
    (
        "test_asserts_nothing",
        "test_a.py",
        "class A(TestCase):\n  def test_a(self): self.assertTrue(True)",
        "class A(TestCase):\n  def test_a(self): self.assertTrue(g())",
    ),
    (
        "test_asserts_nothing",
        "a.test.ts",
        "it('a', () => { expect(true).toBe(true) })",
        "describe('b', () => { beforeEach(() => {}); it('a', () => { expect(g()).toBe(true) }) })",
    ),
    ("test_asserts_nothing", "a_test.go", GO_TEST % "assert.True(t, true)", GO_TEST % "runCase(t, true)"),
    ("test_asserts_nothing", "a_test.go", GO_TEST % 't.Log("a")', GO_TEST % "require.Nil(t, g())"),
    ("test_asserts_nothing", "a_test.go", GO_TEST % 't.Run("a", func(t *testing.T) {})', GO_TEST % 't.Run("a", g)'),
    ("test_asserts_nothing", "a.rs", "#[test]\nfn a() { assert!(true); }", "#[test]\n#[should_panic]\nfn a() { g(); }"),
]


def found(file, source, **limits):
    result = score_text(file, source, QualitySettings(**limits))
    assert result.skipped is None
    return [violation.check for violation in result.violations]


def dialects(file, check):
    """A TypeScript example serves TSX too, and JavaScript unless it needs types."""
    others = (".tsx",) if check == "wide_interface" else (".tsx", ".js")
    return [file, *(file.replace(".ts", suffix) for suffix in others if file.endswith(".ts"))]


@pytest.mark.parametrize(("check", "suffix"), [(check, suffix) for check in SIZES for suffix in SIZES[check]])
def test_a_size_passes_at_its_limit_and_fails_above_it(check, suffix):
    source, limit = SIZES[check][suffix], CHECKS[check].limit(QualitySettings())
    for file in dialects(f"a.{suffix}", check):
        assert found(file, source(limit)) == []
        assert found(file, source(limit + 1)) == [check]
        assert found(file, source(limit + 1), **{CHECKS[check].setting: limit + 1}) == []


@pytest.mark.parametrize(("check", "file", "fault", "near_miss"), FAULTS)
def test_a_fault_is_told_from_its_near_miss(check, file, fault, near_miss):
    for name in dialects(file, check):
        assert found(name, fault) == [check]
        assert found(name, near_miss) == []


def test_the_examples_cover_every_check_in_every_language_that_claims_it():
    shown = {(check, suffix) for check in SIZES for suffix in SIZES[check]}
    shown |= {(check, file.rpartition(".")[2]) for check, file, *_ in FAULTS}
    assert shown == {
        (name, suffix)
        for name, check in CHECKS.items()
        for suffix in FUNCTION
        if check.measure or name in LANGUAGES[f".{suffix}"].probes
    }


def test_eight_swallowed_errors_and_a_hollow_test_score_low():
    source = repeat("def f#():\n  try: g()\n  except Exception: pass", 8) + "def test_a():\n  assert True\n"
    assert score_text("a.py", source, QualitySettings()).score < 3


def test_a_suite_of_many_tests_is_no_long_function():
    assert (
        found("a.test.ts", "describe('a', () => {\n" + repeat("it('#', () => { expect(g()).toBe(#) })", 99) + "})")
        == []
    )


def test_markup_makes_a_component_neither_long_nor_branchy():
    assert found("a.tsx", "const A = () => (\n<ul>\n" + repeat("<li>{a ? # : null}</li>", 99) + "</ul>\n);") == []
