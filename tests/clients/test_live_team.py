"""From one person's audit, through git, to another's real client."""

import pytest

from support.clients import running
from support.files import put
from support.hooks import wait_for_worker
from support.stories import session
from support.team import Team
from support.transcripts import edit, exchange

pytestmark = pytest.mark.clients


def test_a_folders_line_stops_a_teammates_agent_only_after_their_approval(tmp_path):
    team = Team(tmp_path)
    author, mate = team.author, team.mate
    put(author.project, {"web/CLAUDE.md": "- Never edit `*.lock`.\n", "docs/web/index.md": "The shop.\n"})
    team.pull()
    for day in range(3):
        session(author, f"s{day}", exchange("Fix the footer.", edit("web/a.lock", "x", "y")), day=8 + day)
    author.run("audit")
    author.run("approve", author.json("list")[0]["id"], "--yes", "--on-breach", "block")
    author.run("export", "claude-code")
    team.pull()

    with running("claude-code", mate) as client:

        def written(*names):
            client.server.script(*(client.write_file(name, "x\n") for name in names), "Done.")
            client.ask("Go on.")
            wait_for_worker(mate)
            return [name for name in names if (mate.project / name).exists()]

        mate.run("install", "claude-code", "--yes")
        assert written("web/a.lock") == ["web/a.lock"]
        (offer,) = team.offered()
        assert written("web/b.lock") == ["web/b.lock"]
        assert not any("The user has approved" in request.text for request in client.server.agent_requests)
        assert "moodloop install" in mate.run("approve", offer["id"], "--yes", "--on-breach", "block").stdout
        mate.run("install", "claude-code", "--yes")
        assert written("web/c.lock", "docs/web/c.lock") == ["docs/web/c.lock"]
