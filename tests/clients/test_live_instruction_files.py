"""The files that moodloop takes a host to load are those whose text reaches the real client's model."""

import json
import re

import pytest

from moodloop.hosts import HOSTS
from moodloop.sense.instruction_files import loaded_files
from support.clients import running
from support.files import put
from support.model_server import Reply

pytestmark = pytest.mark.clients

MAIN = ["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "../CLAUDE.md"]
OTHERS = """
    AGENTS.md .claude/AGENTS.md GEMINI.md NOTES.md .claude/rules/a/b.md .claude/rules/c.mdc .claude/rules/off.md
    api/CLAUDE.md api/.claude/rules/a.md api/AGENTS.md api/AGENTS.override.md api/GEMINI.md web/AGENTS.md web/NOTES.md
    docs/span.md docs/tildes.md docs/comment.md docs/stop.md docs/part.md docs/bold.md docs/n7.md
    ../AGENTS.md ../GEMINI.md ../own.md ../.claude/CLAUDE.md ../.claude/rules/a/b.md ../.codex/AGENTS.md
    ../.codex/AGENTS.override.md ../.gemini/GEMINI.md ../.gemini/NOTES.md ../.pi/agent/CLAUDE.md
    ../.pi/agent/APPEND_SYSTEM.md ../.claude/rules/off.md shared/near.md
    .github/copilot-instructions.md .github/instructions/a/b.instructions.md .github/instructions/plain.md
    web/.github/copilot-instructions.md web/.claude/CLAUDE.md ../.copilot/copilot-instructions.md
    ../.copilot/instructions/a.instructions.md
"""
IMPORTS = """
@docs/n1.md and `not @docs/span.md here`. See @docs/stop.md. Or @docs/part.md#top or **@docs/bold.md**

~~~
@docs/tildes.md
~~~

<!-- @docs/comment.md -->
"""
READ_TOOLS = {"claude-code": "Read", "gemini-cli": "read_file", "copilot-cli": "view", "opencode": "read"}
MARK = r"MARK\[(.*?)\]"


@pytest.mark.parametrize(("host", "main"), [*((host, MAIN) for host in HOSTS), ("claude-code", [])])
def test_the_client_loads_what_is_listed_for_it(box, host, main):
    added = {"CLAUDE.md": IMPORTS, "GEMINI.md": IMPORTS, "../.claude/CLAUDE.md": "@~/own.md"}
    added |= {f"docs/n{depth}.md": f"@n{depth + 1}.md" for depth in range(1, 7)} | {"shared/linked.md": "@near.md"}
    added["../.gemini/GEMINI.md"] = "@../own.md"
    with running(host, box) as client:
        names = {*main, *OTHERS.split(), *added} - (set(MAIN) - set(main))
        put(box.project, {name: f"MARK[{name}]\n\n{added.get(name, '')}\n" for name in names})
        put(box.project, {".gemini/settings.json": json.dumps({"context": {"fileName": "NOTES.md"}})})
        put(box.project, {".claude/settings.json": json.dumps({"claudeMdExcludes": ["**/off.md"]})})
        put(box.project, {"api/a.py": "1\n", "web/a.py": "1\n"})
        (box.project / ".claude/rules/link.md").symlink_to("../../shared/linked.md")
        if tool := READ_TOOLS.get(host):
            argument = {"view": "path", "read": "filePath"}.get(tool, "file_path")
            paths = (str(box.project / folder / "a.py") for folder in ("api", "web"))
            client.server.script(*(Reply("", tool, {argument: path}) for path in paths), "Done.")
        files = [file for file in loaded_files(box.project) if host in file.hosts]
        for folder in {""} | {file.folder for file in files if host in file.if_started_there}:
            client.ask("Go on.", cwd=box.project / folder)
            expected = (file for file in files if host not in file.if_started_there or file.folder == folder)
            sent = client.server.agent_requests[-1].text
            assert set(re.findall(MARK, sent)) == {re.match(MARK, file.text)[1] for file in expected}
