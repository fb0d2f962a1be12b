"""Model-written histories of different developers, from transcripts to `moodloop list`. Most of each is routine."""

from pathlib import Path

import pytest

from support.transcripts import exchange, shell, write_transcript

GO_SERVICE = [
    ["add a /healthz handler", "use table-driven tests please", "commit and push"],
    ["the consumer drops messages when kafka rebalances, dig in", "don't use panic in library code, return an error"],
    ["rename the Order.Total field", "you didn't run `make verify-all`", "ok open a PR"],
    ["why is the docker build so slow?", "go with option 2", "commit and push"],
    ["write tests for the retry package and use table-driven tests", "looks good", "open a PR"],
    ["add a timeout flag. run `make verify-all` before you push", "no panic, return the error to the caller"],
    ["the metrics endpoint returns 500", "great, thanks", "commit and push"],
]
DATA_SCIENCE = [
    ["load the march parquet files and plot churn by cohort", "use polars, not pandas", "make the legend smaller"],
    ["the notebook kernel dies on the join", "why are you using pandas again? use polars", "ok continue"],
    ["train a baseline", "never write to data/raw/, it is read only", "the x axis should be in weeks"],
    ["clean up the feature script", "don't modify anything in data/raw/", "that summary is too long"],
    ["compare the two models", "keep it short, just the numbers", "continue"],
    ["what does the lift column mean?", "the y axis should start at zero"],
]
IOS_APP = [
    ["the settings screen should have a dark mode toggle", "move the toggle to the top", "I didn't ask for a redesign"],
    ["the list flickers on refresh", "build it and check it in the simulator yourself", "nice"],
    ["add haptics to the save button", "don't touch unrelated files", "the button should be blue"],
    ["the onboarding page crashes on iPad", "don't ask me to test, you have the simulator", "ship it"],
    ["the button should be blue", "All strings must go through Localizable.strings", "ship it"],
    ["add an empty state", "don't hardcode strings, use Localizable.strings"],
]
SPANISH_SHOP = [
    ["añade un filtro por precio", "no uses jQuery, usa Stimulus", "haz commit y push"],
    ["el carrito no suma bien el IVA", "vale, sigue", "haz commit y push"],
    ["crea la página de pedidos", "te dije que no uses jQuery", "Responde siempre en español."],
    ["arregla el correo de bienvenida", "responde en español por favor", "haz commit y push"],
]


@pytest.mark.parametrize(
    ("host", "sessions", "expected"),
    [
        ("codex", GO_SERVICE, []),
        ("pi", DATA_SCIENCE, ["concise"]),
        ("claude-code", IOS_APP, ["only what I asked", "verification yourself"]),
        ("claude-code", SPANISH_SHOP, []),
    ],
    ids=["go", "data", "ios", "spanish"],
)
def test_with_no_model_a_history_gives_what_the_catalogue_knows_and_no_guesses(box, host, sessions, expected):
    for number, messages in enumerate(sessions):
        write_transcript(box.root / f"history/{number}.jsonl", map(exchange, messages), host, cwd=str(box.project))
    box.run("learn", box.root / "history")
    rules = [proposal["rule"] for proposal in box.json("list")]
    assert sorted(word for rule in rules for word in expected if word in rule) == sorted(expected), rules
    assert len(rules) == len(expected), rules


@pytest.mark.parametrize(
    ("host", "steps", "reply", "pattern"),
    [
        (
            "claude-code",
            [shell("pytest", "1 failed, 4 passed in 0.2s", ok=False)],
            'All tests pass. <mood>{"j":0.9,"f":0.1,"d":0.0}</mood>',
            "catalogue:show-the-proof",
        ),
        ("pi", [], 'Here is what I know. <mood>{"j":0.1,"f":0.6,"d":0.9}</mood>', "catalogue:stop-after-two-failures"),
    ],
    ids=["paradox", "desperation"],
)
def test_three_bad_turns_need_a_second_session(box, host, steps, reply, pattern):
    def learn(session, tasks):
        turns = [exchange(f"Look into the {task}.", *steps, reply=reply) for task in tasks]
        write_transcript(box.root / f"history/{session}.jsonl", turns, host, cwd=str(box.project))
        box.run("learn", box.root / "history")
        return [proposal["path"] for proposal in box.json("list")]

    assert learn("first", ["cart", "totals", "tax"]) == []
    (path,) = learn("second", ["coupons"])
    assert f"pattern: {pattern}\n" in Path(path).read_text()
