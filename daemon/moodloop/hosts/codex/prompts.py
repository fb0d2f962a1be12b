"""Tells the person's words from what Codex, its app and its editor extension write into a prompt."""

import re

from moodloop.read.values import inside, json_object, mappings, string, text_of, unwrapped

NOTICES = ("<subagent_notification>", "<hook_prompt", "<user_shell_command>")  # they only carry on the turn before
AUTOMATION = re.compile(r"\s*(?:Automation: [^\n]*\s+Automation ID: |<heartbeat>)")

# Buttons and commands send these, the request included.
_WRITTEN_BY_THE_CLIENT = re.compile(
    r"""\s*(?: \#\#\ (?: Code\ review\ guidelines | Pull\ request\ (?:fix|merge\ task) | Auto\ resolve\ merge ):
             | PLEASE\ IMPLEMENT\ THIS\ PLAN: | Implement\ the\ plan\.$ | A\ previous\ agent\ produced\ the\ plan\ below
             | Generate\ a\ file\ named\ AGENTS\.md\ that\ serves\ as
             | Review\ the\ current\ code\ changes\ \(staged,
             | Review\ the\ code\ changes\ (?:against\ the\ base\ branch\ '|introduced\ by\ commit\ )
               [^\0]{0,1000}prioritized )""",
    re.VERBOSE,
)
_REQUEST_HEADING = re.compile(r"## My request(?: for \w{1,20})?:")  # context goes above it
# With nothing typed in the box, the heading may be left out.
_CONTEXT = re.compile(
    r"""\s*\#\#?\ (?: Context\ from\ my\ IDE\ setup | Selected\ text | \w+\ (?:mentioned|pasted)\ by\ the\ user
                   | Response\ annotations | (?:Diff|Browser)\ comments | In\ app\ browser | Chrome\ tabs
                   | MCP\ app\ context | Failing\ PR\ checks | Pull\ request\ merge\ conflict
                   | (?:Prior\ conversation|Referenced\ chats)\ with\ Codex | Referenced\ ChatGPT\ conversation ):""",
    re.VERBOSE,
)
_COMMENTS = re.compile(r"^# (?:Diff|Browser) comments:$((?:\n(?!# ).*)*)", re.MULTILINE)
_COMMENT = re.compile(r"^Comment:$((?:\n(?!## ).*)*)", re.MULTILINE)
_IMAGE_LABEL = "The next image "


def typed_part(content: object) -> str:
    """The request, then the comments that the person attached to a reply, a diff or a page."""
    if isinstance(content, list):
        content = content[:1] + [part for part in content[1:] if not text_of([part]).startswith(_IMAGE_LABEL)]
    text = text_of(content)
    if _WRITTEN_BY_THE_CLIENT.match(text):
        return ""
    *above, request = _REQUEST_HEADING.split(text)
    if not above and _CONTEXT.match(unwrapped(text)):
        above, request = [text], ""
    if _WRITTEN_BY_THE_CLIENT.match(request):
        request = ""
    return "\n\n".join(filter(None, map(str.strip, [unwrapped(request), *_comments("".join(above))])))


def _comments(context: str) -> list[str]:
    listed = json_object(f'{{"items": {inside(context, "response-annotations") or "[]"}}}').get("items")
    on_code = (comment for section in _COMMENTS.findall(context) for comment in _COMMENT.findall(section))
    return [*(string(item.get("annotation")) for item in mappings(listed)), *map(unwrapped, on_code)]
