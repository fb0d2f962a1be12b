import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodloop.backends.contract import ModelError
from moodloop.lenses.run import Opinion
from moodloop.model.answers import parse_answer
from moodloop.model.request import compose_request
from moodloop.propose.model_pass.answer import ModelAnswer
from support.scripted_command import suggestion

ROW = {"id": "m1", "rating": 3, "cause": "incomplete", "summary": 'Left out the {"tests"} ```'}
GOOD = json.dumps({"ratings": [ROW, ROW | {"id": "m2"}]})


@pytest.mark.parametrize(
    "wrapping",
    [
        "@",
        "```json\n@\n```",
        "Sure! Here are the ratings [1-10] as {json}:\n\n@\n\nAnything else?",
        '<think>Perhaps {"ratings": []}, or {"ratings": [</think>@',
        'A first try: {"ratings": []}\nOn reflection:\n@',
        '@\n{"tokens_used": 120}',
    ],
)
def test_wrapping_is_forgiven(wrapping):
    ratings = parse_answer(wrapping.replace("@", GOOD), ModelAnswer).ratings
    assert [(row.id, row.summary) for row in ratings] == [("m1", ROW["summary"]), ("m2", ROW["summary"])]


def test_a_bare_list_is_taken_for_the_one_field_but_not_for_one_of_several():
    assert parse_answer(f"Here:\n{json.dumps([suggestion()])}", Opinion).suggestions[0].title == "Add a quick start"
    assert parse_answer("```\n[]\n```", Opinion).suggestions == []
    with pytest.raises(ModelError):
        parse_answer(json.dumps([ROW]), ModelAnswer)


@pytest.mark.parametrize("rating", [0, 11, 4.5, True, "three", [3]])
def test_a_rating_that_is_not_one_is_refused(rating):
    with pytest.raises(ModelError, match=r"ratings\.0\.rating"):
        parse_answer(f"{GOOD} No, wait: {json.dumps({'ratings': [ROW | {'rating': rating}]})}", ModelAnswer)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "empty"),
        ("I'm sorry, I can't help with that [].", "no JSON with ratings"),
        ('{"error": {"ratings": []}}', "no JSON with ratings"),
        ('{"ratings": null}', "valid list"),
        ('{"ratings": ' + "[" * 100_000, "broken or cut"),
        ('<think>{"ratings": []}', "empty"),
    ],
    ids=range(6),
)
def test_an_answer_without_data_is_refused_with_the_cause(text, cause):
    with pytest.raises(ModelError, match=cause):
        parse_answer(text, ModelAnswer)


def test_no_cut_answer_passes_for_a_whole_one():
    for length in range(len(GOOD)):
        with pytest.raises(ModelError):
            parse_answer(GOOD[:length], ModelAnswer)


@given(st.lists(st.sampled_from(['{"ratings":', "[", "]", "{", "}", '"id"', ":", "3", ",", "\\", '"', "\n", "\ud83d"])))
def test_any_text_gives_data_or_a_model_error(pieces):
    try:
        assert isinstance(parse_answer("".join(pieces), ModelAnswer).ratings, list)
    except ModelError as error:
        assert str(error).encode()


@pytest.mark.parametrize("shape", [ModelAnswer, Opinion])
def test_a_program_that_echoes_its_prompt_has_not_answered(shape):
    with pytest.raises(ModelError):
        parse_answer(compose_request("Rate this.", {"conversations": []}, shape, 3).text, shape)


@pytest.mark.parametrize("shape", [ModelAnswer, Opinion])
def test_the_schema_suits_strict_modes(shape):
    schema = compose_request("", {}, shape, 3).schema
    listings = schema["properties"].values()
    assert {listing["maxItems"] for listing in listings} == {3}
    for node in (schema, *(listing["items"] for listing in listings if listing["items"]["type"] == "object")):
        assert node["required"] == list(node["properties"])
        assert node["additionalProperties"] is False
    assert not any(word in json.dumps(schema) for word in ("$ref", '"default"', "minimum", "minLength", '"pattern": "'))


def test_every_string_of_a_request_is_redacted():
    key = "ghp_" + "a1" * 15
    request = compose_request(f"Use {key}", {"deep": [{"text": f"line\n{key}"}, (key,)]}, ModelAnswer, 3)
    assert key not in request.text
    assert request.text.count("[redacted]") == 3
