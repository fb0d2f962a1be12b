"""Kinds of project, and the files that say most about each."""

from pathlib import Path
from typing import NamedTuple

README = "README.md README.rst README.txt README readme.md Readme.md README.*"
_BUILD = "Makefile justfile Justfile Dockerfile compose.y*ml docker-compose.y*ml"
_CI = ".github/workflows/*.y*ml .gitlab-ci.yml"


class _Kind(NamedTuple):
    """A kind of project. Each role is a choice of globs, best first, and is filled by one file."""

    name: str
    roles: tuple[str, ...]
    markers: str = ""  # the files by which it is known, if not those of its first role


# The first that fits wins: a charm is a Python project too, and many projects have a package.json for tooling.
KINDS = (
    _Kind(
        "Juju charm",
        ("charmcraft.yaml", "metadata.yaml", "config.yaml", "actions.yaml", "src/charm.py", README, "pyproject.toml"),
        markers="charmcraft.yaml src/charm.py",
    ),
    _Kind(
        "Rust",
        ("Cargo.toml", README, "src/main.rs crates/*/src/main.rs", "src/lib.rs crates/*/src/lib.rs", "src/config.rs"),
    ),
    _Kind("Go", ("go.mod", README, "main.go cmd/*/main.go", "cmd/root.go *.go", "config.* */config/*.go")),
    _Kind(
        "Python",
        (
            "pyproject.toml setup.py setup.cfg requirements.txt",
            README,
            "main.py app.py cli.py manage.py src/main.py src/*/cli.py */cli.py */*/cli/__init__.py */cli/__init__.py",
            "src/*/main.py */main.py src/*/app.py */app.py src/*/__main__.py */__main__.py */*/__main__.py",
            "config.py settings.py src/*/config.py */config.py */settings.py config.toml config.y*ml tox.ini",
            "src/*/__init__.py */__init__.py *.py src/*.py",
        ),
    ),
    _Kind("Ruby", ("*.gemspec Gemfile", README, "config/routes.rb app.rb lib/*.rb", "config.ru")),
    _Kind("PHP", ("composer.json", README, "routes/web.php public/index.php index.php src/*.php")),
    _Kind(
        "JavaScript or TypeScript",
        (
            "package.json deno.json",
            README,
            "src/index.[jt]s* src/main.[jt]s* index.[jt]s index.mjs main.[jt]s app/page.[jt]sx */*/src/index.[jt]s*",
            "src/cli.[jt]s src/server.[jt]s src/[Aa]pp.* server.[jt]s app.[jt]s bin/*.[jt]s",
            "tsconfig.json",
            "vite.config.* next.config.* src/config.[jt]s config.[jt]s",
        ),
    ),
    _Kind(
        "JVM",
        (
            "pom.xml build.gradle*",
            README,
            "src/main/**/Main.* src/main/**/*Application.* src/main/**/App.*",
            "src/main/resources/application.*",
        ),
    ),
    _Kind(".NET", ("*.csproj */*.csproj", README, "Program.cs */Program.cs", "appsettings.json"), "*.csproj *.sln"),
    _Kind("C or C++", ("CMakeLists.txt meson.build", README, "main.c* src/main.c*")),
)
_OTHER = _Kind("unknown", (README, "main.* src/main.* index.* app.*", "config.*", "*.py *.sh *.[jt]s *.c *.tf"))
_NOT_THE_PRODUCT = {"test", "tests", "docs", "examples", "node_modules", "vendor", "venv", "build", "dist", "target"}


def kind_of(root: Path) -> _Kind:
    return next((kind for kind in KINDS if _files(root, kind.markers or kind.roles[0])), _OTHER)


def candidates(root: Path) -> list[list[str]]:
    """For each role, the files that could fill it. Build and CI files take the places that are left."""
    return [_files(root, role) for role in (*kind_of(root).roles, _BUILD, _CI)]


def _files(root: Path, globs: str) -> list[str]:
    found = []
    for pattern in globs.split():
        for path in sorted(root.glob(pattern)):
            name = path.relative_to(root)
            hidden = str(name).startswith(".") and not pattern.startswith(".")
            if not (hidden or path.is_dir() or _NOT_THE_PRODUCT.intersection(name.parent.parts)):
                found.append(str(name))
    return found
