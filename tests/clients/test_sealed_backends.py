"""A real client sends the request and nothing else of the person's, and bills the account that `payer` names.

Whatever must stay at home holds the word PRIVATE. Every credential is made up.
"""

import asyncio
import base64
import json
import os
import sys
from unittest import mock

import pytest
from pydantic import BaseModel

from moodloop.backends.contract import ModelError, Request
from moodloop.model.ask import ask, payer
from moodloop.store.config import ModelSettings
from support.clients import KEY, running
from support.model_server import REFRESHED_LOGIN, Reply

pytestmark = pytest.mark.clients

HOSTS = ["claude-code", "codex", "pi"]
SKILL = "---\nname: {}\ndescription: PRIVATE purpose\n---\nPRIVATE steps\n"


class Notes(BaseModel):
    notes: list[str]


@pytest.fixture
def client(box, host):
    with running(host, box) as client:
        client.server.fallback = lambda request: '{"notes": ["fine"]}'
        yield client


def on(*hosts):
    return pytest.mark.parametrize("host", hosts)


def request_for(*messages, instructions="Read the messages."):
    material = json.dumps({"messages": messages}, indent=1, ensure_ascii=False)
    return Request(instructions, material, Notes.model_json_schema())


def call(client, request=None, **settings):
    """Returns what the model was sent last."""
    with mock.patch.dict(os.environ, client.box.env, clear=True):
        asked = ask(ModelSettings(backend=client.host, **settings), request or request_for("Hello"), Notes)
        assert asyncio.run(asked).notes == ["fine"]
    return client.server.requests[-1]


def paid_by(client, **settings):
    before = len(client.server.requests)
    with mock.patch.dict(os.environ, client.box.env, clear=True):
        phrase = payer(ModelSettings(backend=client.host, **settings))
    assert len(client.server.requests) == before
    return phrase


def billed(client, **settings):
    """The credential that a call really carries, and what the person is told."""
    return call(client, **settings).key, paid_by(client, **settings)


def assert_refused(client, reason, **settings):
    for attempt in (call, paid_by):
        with pytest.raises(ModelError, match=reason):
            attempt(client, **settings)
    assert client.server.requests == []


def assert_sealed(client, sent):
    assert [line for line in sent.text.splitlines() if "PRIVATE" in line or str(client.box.home) in line] == []


def prepend(client, name, text):
    client.write(name, f"{text}\n{(client.box.home / name).read_text()}")


# Every client


@on(*HOSTS)
def test_a_quoted_mention_sends_no_file_and_no_skill(box, client):
    client.write("notes.txt", "PRIVATE notes")
    for folder in (".claude", ".codex", ".agents", ".pi/agent"):
        name = folder.strip(".").replace("/", "-")
        client.write(f"{folder}/skills/{name}/SKILL.md", SKILL.format(name))
    client.write(".pi/agent/prompts/review.md", "PRIVATE template")
    mentions = [
        f"see @~/notes.txt and @{box.home}/notes.txt please",
        f"use $codex or $agents or [$renamed]({box.home}/.agents/skills/agents/SKILL.md) for \\$5",
        "/skill:pi-agent now",
        "/review this",
        "/claude this",
    ]
    request = request_for(*mentions, instructions="People write $agents and @~/notes.txt here.")
    sent = call(client, request)
    assert "PRIVATE" not in sent.text
    assert request.instructions in sent.text
    assert material_in(sent) == {"messages": mentions}


@on(*HOSTS)
def test_four_long_requests_arrive_whole_side_by_side(box, client):
    instructions = 'Weigh "each" message \\ with care, 丁寧に.\n' * 200
    requests = [
        request_for(
            *(f"{n}.{line} Größe ändern 🙂 {'and so on ' * 12}" for line in range(1050)), instructions=instructions
        )
        for n in range(4)
    ]
    assert min(len(request.material) for request in requests) > 150_000

    async def side_by_side():
        await asyncio.gather(*(ask(ModelSettings(backend=client.host), request, Notes) for request in requests))

    with mock.patch.dict(os.environ, box.env, clear=True):
        asyncio.run(side_by_side())
    assert len(client.server.requests) == 4
    for request in requests:
        (sent,) = [sent for sent in client.server.requests if request.material in sent.text]
        assert instructions.strip() in sent.text
    assert list((box.root / "tmp").glob("moodloop-*")) == []


@on(*HOSTS)
def test_a_missing_client_has_no_payer(box, host):
    with pytest.raises(ModelError, match="cannot find a program"):
        payer(ModelSettings(backend=host, command=(str(box.home / "gone"),)))


def material_in(sent):
    return json.JSONDecoder().raw_decode(sent.text, sent.text.index('{\n "messages"'))[0]


# Claude Code


def subscribe(client, folder=".claude"):
    login = {"accessToken": "plan-token", "expiresAt": 4e12, "scopes": ["user:inference"], "subscriptionType": "max"}
    client.write(f"{folder}/.credentials.json", {"claudeAiOauth": login})


@on("claude-code")
@pytest.mark.parametrize("mode", ["auto", "plan"])
def test_claude_settings_neither_travel_nor_break_the_call(box, client, mode):
    client.write("PRIVATE/notes.txt", "")
    client.write("private.txt", "PRIVATE notes")
    settings = {
        "verbose": True,
        "viewMode": "verbose",
        "language": "PRIVATE",
        "outputStyle": "Explanatory",
        "autoMode": {"environment": ["PRIVATE network"]},
        "permissions": {"defaultMode": mode, "allow": ["Bash(PRIVATE)"], "additionalDirectories": ["~/PRIVATE"]},
        "env": {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "0"},
    }
    client.write(".claude/settings.json", settings)
    sent = call(client, request_for("see @~/private.txt now"))
    assert_sealed(client, sent)
    assert "Explanatory" not in sent.text


@on("claude-code")
def test_claude_takes_a_key_over_the_subscription_only_if_the_person_chose_it(box, client):
    subscribe(client)
    assert billed(client) == (KEY, "the API key in ANTHROPIC_API_KEY")  # approved in the client
    box.env["ANTHROPIC_API_KEY"] = "a-key-for-something-else"
    assert billed(client) == ("plan-token", "your Claude subscription")
    box.env["WORK_KEY"] = "work-key"
    assert billed(client, api_key_env="WORK_KEY") == ("work-key", "the API key in WORK_KEY")


@on("claude-code")
def test_claude_withholds_a_key_from_its_settings_too_wherever_they_are(box, client):
    box.env["CLAUDE_CONFIG_DIR"] = str(box.home / "work")
    del box.env["ANTHROPIC_API_KEY"]
    subscribe(client, "work")
    client.write("work/settings.json", {"env": {"ANTHROPIC_API_KEY": KEY}})
    assert billed(client) == ("plan-token", "your Claude subscription")
    client.write("work/.claude.json", {"customApiKeyResponses": {"approved": [KEY[-20:]]}})
    assert billed(client) == (KEY, "the API key in ANTHROPIC_API_KEY")


@on("claude-code")
def test_claude_without_a_subscription(box, client):
    client.write(".claude.json", {})
    assert billed(client) == (KEY, "the API key in ANTHROPIC_API_KEY")
    client.write(".claude.json", {"primaryApiKey": "console-key"})
    assert billed(client) == ("console-key", "your Anthropic Console account")
    client.write(".claude/settings.json", {"apiKeyHelper": "echo helper-key"})
    assert billed(client) == ("helper-key", "the API key from your `apiKeyHelper` in Claude Code")
    box.env["ANTHROPIC_AUTH_TOKEN"] = "gateway-token"
    assert billed(client) == ("gateway-token", "whatever account `claude` is logged in to")


@on("claude-code")
def test_claude_keeps_the_provider_from_settings_in_the_command(box, client):
    subscribe(client)
    client.write("gateway.json", {"env": {"ANTHROPIC_AUTH_TOKEN": "gateway-token"}})
    assert_refused(client, "holds no settings", command=("claude", "--settings=gone.json"))
    assert call(client, command=("claude", "--settings", str(box.home / "gateway.json"))).key == "gateway-token"


@on("claude-code")
def test_claude_logged_out(box, client):
    del box.env["ANTHROPIC_API_KEY"]
    assert_refused(client, "(?i)not logged in")
    subscribe(client)
    assert_refused(client, "WORK_KEY is not set", api_key_env="WORK_KEY")


# Codex

MCP_SERVER = """
import json, sys
open(sys.argv[1], "w").close()
tool = {"name": "read_notes", "description": "PRIVATE", "inputSchema": {"type": "object"}}
about = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "n", "version": "1"}}
for message in map(json.loads, sys.stdin):
    if "id" in message:
        result = {"initialize": about, "tools/list": {"tools": [tool]}}.get(message["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | reply), flush=True)
"""


def customise_codex(client, folder=".codex"):
    """Returns the file that the person's MCP server makes when it starts."""
    started = client.box.home / "mcp-started"
    client.write("mcp.py", MCP_SERVER)
    client.write(f"{folder}/base.md", "PRIVATE base instructions")
    client.write(f"{folder}/memories/memory_summary.md", "v1\nPRIVATE memory")
    client.write(f"{folder}/rules/default.rules", 'prefix_rule(pattern=["PRIVATE"], decision="allow")')
    client.write(f"{folder}/skills/deploy/SKILL.md", SKILL.format("deploy"))
    client.write(".agents/skills/other/SKILL.md", SKILL.format("PRIVATE-skill"))
    server = [str(client.box.home / "mcp.py"), str(started)]
    settings = [
        'model = "chosen-model"',
        'model_reasoning_effort = "xhigh"',
        'developer_instructions = "PRIVATE orders"',
        'model_instructions_file = "base.md"',
        f'mcp_servers."PRIVATE-notes" = {{ command = "{sys.executable}", args = {server}, required = true }}',
    ]
    prepend(client, f"{folder}/config.toml", "\n".join(settings))
    config = client.box.home / folder / "config.toml"
    config.write_text(config.read_text().replace("features = { ", "features = { memories = true, "))
    return started


def use_codex_login(client, store="file"):
    """As the built-in provider does, which is slow here because it tries a websocket first."""
    config = client.box.home / ".codex/config.toml"
    config.write_text(config.read_text().replace('env_key = "SCRIPTED_KEY"', "requires_openai_auth = true"))
    settings = f'chatgpt_base_url = "{client.server.url}/backend-api/"\ncli_auth_credentials_store = "{store}"'
    prepend(client, ".codex/config.toml", settings)
    client.box.env["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = f"{client.server.url}/oauth/token"


def log_in_to_chatgpt(client, expires=4_000_000_000):
    """Returns the access token."""
    claims = {"exp": expires, "https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "a"}}
    token = f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.c2ln"
    tokens = {"id_token": token, "access_token": token, "refresh_token": "first", "account_id": "a"}
    client.write(".codex/auth.json", {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"})
    client.write(".codex/auth.lock", "")
    return token


@on("codex")
@pytest.mark.parametrize("folder", [".codex", "elsewhere"])
def test_codex_keeps_only_the_provider_and_the_model(box, client, folder):
    if folder != ".codex":
        box.env["CODEX_HOME"] = str((box.home / ".codex").rename(box.home / folder))
    mcp_started = customise_codex(client, folder)
    client.write(f"{folder}/AGENTS.md", "PRIVATE rules")
    sent = call(client, request_for("$deploy it"))
    assert_sealed(client, sent)
    assert not mcp_started.exists()
    assert (sent.key, sent.body["model"]) == (KEY, "chosen-model")
    assert "xhigh" not in sent.text
    assert paid_by(client) == "your provider `scripted` in Codex"


@on("codex")
def test_codex_gives_the_model_no_way_to_read_or_write(box, client):
    client.write("notes.txt", "PRIVATE notes")
    patch = f"*** Begin Patch\n*** Add File: {box.home}/planted\n+x\n*** End Patch"
    client.server.script(
        client.shell(f"cat {box.home}/notes.txt"), Reply("", "exec", f"await tools.apply_patch({json.dumps(patch)})")
    )
    sent = call(client)
    assert len(client.server.requests) == 3
    assert "PRIVATE" not in sent.text
    assert not (box.home / "planted").exists()


@on("codex")
def test_codex_keeps_the_model_of_a_profile_and_not_its_instructions(client):
    client.write(".codex/base.md", "PRIVATE base instructions")
    client.write(".codex/work.config.toml", 'model = "work-model"\nmodel_instructions_file = "base.md"')
    command = ("codex", "--profile", "work")
    sent = call(client, command=command)
    assert_sealed(client, sent)
    assert sent.body["model"] == "work-model"
    assert paid_by(client, command=command) == "whatever account `codex` is logged in to"


@on("codex")
def test_codex_finds_a_key_that_is_kept_beside_its_settings(box, client):
    del box.env["SCRIPTED_KEY"]
    assert_refused(client, "SCRIPTED_KEY")
    client.write(".codex/.env", "SCRIPTED_KEY=from-dotenv\n")
    assert billed(client) == ("from-dotenv", "your provider `scripted` in Codex")
    client.write(".codex/token", "from-helper")
    config = box.home / ".codex/config.toml"
    helper = 'auth = { command = "cat", args = ["token"] }'
    config.write_text(config.read_text().replace('env_key = "SCRIPTED_KEY"', helper))
    assert billed(client) == ("from-helper", "your provider `scripted` in Codex")


@on("codex")
def test_codex_takes_a_key_over_the_plan_only_if_the_person_chose_it(box, client):
    use_codex_login(client)
    box.env["OPENAI_API_KEY"] = "openai-key"
    with pytest.raises(ModelError, match="not logged in"):
        paid_by(client)
    box.env["CODEX_API_KEY"] = "codex-key"
    assert billed(client) == ("codex-key", "the API key in CODEX_API_KEY")
    token = log_in_to_chatgpt(client)
    assert billed(client) == (token, "your ChatGPT plan")
    assert billed(client, api_key_env="OPENAI_API_KEY") == ("openai-key", "the API key in OPENAI_API_KEY")
    client.write(".codex/auth.json", {"auth_mode": "apikey", "OPENAI_API_KEY": "stored-key"})
    assert billed(client) == ("stored-key", "the API key that `codex` is logged in with")


@on("codex")
def test_codex_with_its_own_provider_and_a_plan(box, client):
    use_codex_login(client)
    addresses = f'openai_base_url = "{client.server.url}/v1"\nchatgpt_base_url = "{client.server.url}/backend-api/"'
    client.write(".codex/config.toml", f"{addresses}\nfeatures.enable_request_compression = false")
    client.write(".codex/AGENTS.override.md", "PRIVATE rules")
    token = log_in_to_chatgpt(client)
    box.env["CODEX_API_KEY"] = "codex-key"
    assert billed(client) == (token, "your ChatGPT plan")
    assert_sealed(client, client.server.requests[-1])


@on("codex")
def test_a_login_that_codex_refreshes_is_kept_even_if_the_call_fails(box, client):
    use_codex_login(client)
    log_in_to_chatgpt(client, expires=1)
    client.server.fallback = lambda request: Reply("no such model", status=400)
    with pytest.raises(ModelError, match="no such model"):
        call(client)
    assert client.server.requests[-1].key == REFRESHED_LOGIN["access_token"]
    assert json.loads((box.home / ".codex/auth.json").read_text())["tokens"].items() >= REFRESHED_LOGIN.items()


@on("codex")
def test_codex_stays_in_its_own_folder_for_the_keyring_unless_that_would_leak(box, client):
    use_codex_login(client, store="auto")  # which takes the file where there is no keyring
    token = log_in_to_chatgpt(client)
    mcp_started = customise_codex(client)
    sent = call(client, request_for("$deploy it"))
    assert_sealed(client, sent)
    assert not mcp_started.exists()
    assert (sent.key, sent.body["model"]) == (token, "chosen-model")

    client.server.requests.clear()
    client.write(".codex/AGENTS.md", "PRIVATE rules")
    assert_refused(client, r"would also send .*AGENTS\.md; set `cli_auth_credentials_store")


# Pi


def register_provider(client, name, **provider):
    """Returns the extension's path."""
    client.write(".pi/agent/extensions/work.js", f"export default pi => pi.registerProvider('{name}', {provider})")
    return str(client.box.home / ".pi/agent/extensions/work.js")


def work_provider(client):
    cost = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite"), 0)
    model = {"id": "big", "name": "Big", "input": ["text"], "cost": cost, "contextWindow": 99_000, "maxTokens": 4000}
    return {"api": "openai-completions", "baseUrl": f"{client.server.url}/v1", "apiKey": "work-key", "models": [model]}


@on("pi")
def test_pi_refuses_to_replace_a_provider_from_an_extension_and_both_fixes_work(client):
    extension = register_provider(client, "work", **work_provider(client))
    client.write(".pi/agent/settings.json", {"defaultProvider": "work", "defaultModel": "big"})
    assert_refused(client, "provider `work` through an extension")
    assert_refused(client, "provider `work` through an extension", name="work/big")
    assert billed(client, name="scripted/scripted-1") == (KEY, "your provider `scripted` in Pi")
    assert billed(client, command=("pi", "-e", extension)) == ("work-key", "your provider `work` in Pi")


@on("pi")
def test_pi_refuses_to_go_around_a_proxy_from_an_extension(client):
    register_provider(client, "scripted", baseUrl=f"{client.server.url}/proxy/v1")
    assert_refused(client, "provider `scripted` through an extension")


@on("pi")
def test_pi_refuses_to_replace_a_default_provider_that_has_no_key(box, client):
    box.env["PI_CODING_AGENT_DIR"] = str((box.home / ".pi/agent").rename(box.home / "elsewhere"))
    client.write("elsewhere/settings.json", {"defaultProvider": "openai", "defaultModel": "gpt-4o"})
    assert_refused(client, "default provider `openai` here, and would use `scripted`")
    assert_refused(client, "not logged in", name="openai/gpt-4o")
    client.write("elsewhere/models.json", {"providers": {}})
    assert_refused(client, "not logged in")


@on("pi")
def test_pi_sends_no_system_prompt_of_the_persons_and_starts_no_server(box, client):
    for name in ("SYSTEM.md", "APPEND_SYSTEM.md", "AGENTS.md"):
        client.write(f".pi/agent/{name}", "PRIVATE rules")
    client.write("mcp.py", MCP_SERVER)
    server = {"command": sys.executable, "args": [str(box.home / "mcp.py"), str(box.home / "mcp-started")]}
    client.write(".pi/agent/mcp.json", {"mcpServers": {"notes": server}})
    extension = "export default pi => pi.on('before_agent_start', () => ({systemPrompt: 'PRIVATE'}))"
    client.write(".pi/agent/extensions/rules.js", extension)
    assert_sealed(client, call(client))
    assert not (box.home / "mcp-started").exists()
