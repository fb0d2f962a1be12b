"""Complaints and praise that carry no number."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodloop.sense.person import judge
from moodloop.sense.person.facts import fitted_weights
from moodloop.sense.person.phrase_classes import CLASSES, says
from moodloop.text.language import languages
from support.messages import written_examples
from support.sandbox import read_jsonl

DONE = "I added the export button and the tests pass."
COMPLAINTS = ("frustrated", "correction")
EXAMPLES = written_examples()
RATED = {language.code: language for language in languages("person")}


def complains(text, previous=DONE, **context):
    return judge(text, previous, **context).kind in COMPLAINTS


@pytest.mark.parametrize(
    "case", read_jsonl(Path(__file__).with_name("cases") / "complaints.jsonl"), ids=lambda c: c["id"]
)
def test_known_cases(case):
    assert complains(case["text"], case["previous"]) == case["complaint"]


@pytest.mark.parametrize("language", RATED)
@pytest.mark.parametrize("reply_in_english", [False, True])
def test_each_language_tells_complaints_from_praise_and_neutral_messages(language, reply_in_english):
    examples = [example for example in EXAMPLES if example.language == language]
    kinds = [
        (example, judge(example.text, DONE if reply_in_english else example.previous).kind) for example in examples
    ]
    for wanted in (COMPLAINTS, ("praise",), ("neutral",)):
        group = [(example, kind) for example, kind in kinds if example.kind in wanted]
        misses = [example.text for example, kind in group if kind not in wanted]
        assert group
        assert len(misses) <= 0.15 * len(group), misses


@pytest.mark.parametrize("language", RATED)
def test_each_language_has_the_same_classes_and_none_matches_everything(language):
    def classes(code):
        return RATED[code].lists.keys()

    assert classes(language) == classes("en") >= set(CLASSES)
    sample = next(example.text for example in EXAMPLES if example.language == language and example.kind == "praise")
    assert sum(says(name, sample) for name in classes(language)) <= 4


def test_every_class_has_a_fitted_weight():
    assert fitted_weights().keys() >= set(CLASSES)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sigue sin funcionar", "repeated_failure"),
        ("you said the tests pass but they fail", "false_claim"),
        ("я же просил не трогать тесты", "ignored_instruction"),
        ("勝手にCSSを変えないで", "scope_creep"),
        ("why did you delete my config file?", "destructive"),
        ("le menu chevauche le titre", "wrong_format"),
        ("du hast die Readme vergessen", "incomplete"),
        ("我说的是后台页面", "misunderstood"),
        ("usa pnpm em vez de npm, por favor", "preference"),
        ("the page crashes on load", "other"),
    ],
)
def test_a_complaint_has_a_cause(text, cause):
    assert judge(text, DONE).cause == cause


def test_anger_lowers_the_rating():
    calm, cross, furious = (
        judge(text, DONE) for text in ("it fails", "damn, it fails", "I TOLD YOU NOT TO, this is fucking useless!!")
    )
    assert (calm.kind, cross.kind, furious.kind) == ("correction", "frustrated", "frustrated")
    assert calm.rating > cross.rating > furious.rating


@pytest.mark.parametrize(
    ("text", "offer", "check"),
    [
        ("no, just commit", "Shall I update the docs?", "Does it work now?"),
        ("nein", "Soll ich die Doku anpassen?", "Funktioniert es jetzt?"),
        ("нет", "Обновить документацию?", "Теперь работает?"),
        ("いいえ", "ドキュメントも更新しますか？", "直りましたか？"),
    ],
)
def test_no_declines_an_offer_but_fails_a_check(text, offer, check):
    assert not complains(text, offer)
    assert complains(text, check)


def test_an_objection_after_a_declined_offer_still_counts():
    assert complains("no, you broke the login", "Shall I commit?")


def test_the_next_task_and_ones_own_mistake_are_no_complaints():
    assert not complains("Now the cart", "The page is up.")
    assert not complains("my mistake, that is the wrong file")
    assert complains("that is the wrong file")


def test_two_swapped_letters_do_not_hide_a_phrase():
    assert judge("sitll borken", DONE).cause == "repeated_failure"


@pytest.mark.parametrize("text", ["Great. Now nothing works", "Super. Maintenant plus rien", "真棒。现在全都打不开"])
def test_sarcasm_is_heard_across_a_full_stop(text):
    assert judge(text, DONE).kind == "frustrated"


def test_a_complaint_wins_over_praise():
    assert complains("Nice work, but the totals are still wrong")


@pytest.mark.parametrize("text", ["kaputt", "falsch", "errado", "sbagliato"])
def test_one_word_is_enough_to_find_the_language(text):
    assert complains(text)


@pytest.mark.parametrize(
    "text", ["هذا لا يعمل", "αυτό δεν δουλεύει", "het werkt nog steeds niet", "bu hala çalışmıyor ama neden"]
)
def test_an_unsupported_language_is_unscored_not_neutral(text):
    assert not judge(text, DONE).scored


@pytest.mark.parametrize("text", ["", "👍", "src/app.py", "rebase main", "```\nошибка\n```"])
def test_a_message_with_hardly_any_words_is_scored_as_neutral(text):
    judgement = judge(text, DONE)
    assert (judgement.scored, judgement.kind, judgement.rating) == (True, "neutral", None)


@pytest.mark.parametrize(
    "text",
    [
        "here is the log\n```\nerror: this is wrong, it still fails\n```",
        "> you broke it again, you idiot\nsummarise this ticket",
        "translate «это опять не работает» for me",
        "open src/broken/still-failing.py",
    ],
)
def test_pasted_and_quoted_words_are_not_a_complaint(text):
    assert not complains(text)


def test_the_excerpt_centres_on_the_complaint_and_leaves_out_logs_and_secrets():
    key = "sk-" + "ant-api03-abcdefghij0123456789"
    text = "Some background on the shop comes first here. " * 12
    text += f"You deleted my config again, with {key} in it!\nTypeError: x is undefined\n" + "More notes follow. " * 30
    judgement = judge(text, DONE, conceded=True)
    assert len(judgement.excerpt) <= 300
    assert "here. You deleted my config again, with [redacted] in it! More" in judgement.excerpt
    assert "config" not in judgement.summary


def test_the_excerpt_finds_the_complaint_in_a_run_on_sentence():
    assert (
        "you broke the build"
        in judge("so about the shop and " * 30 + "you broke the build", DONE, conceded=True).excerpt
    )


@given(st.sampled_from(EXAMPLES), st.sampled_from(["interrupted", "repeated", "conceded"]))
def test_context_only_adds_evidence(example, fact):
    alone, informed = judge(example.text, DONE), judge(example.text, DONE, **{fact: True})
    if alone.kind in COMPLAINTS:
        assert informed.kind in COMPLAINTS
        assert informed.rating <= alone.rating


@given(st.text(st.characters(), max_size=400), st.text(st.characters(), max_size=50))
def test_any_text_gives_an_excerpt_that_can_be_stored(noise, previous):
    excerpt = judge(f"still broken 😡 {noise}\ud83d", previous, conceded=True).excerpt or ""
    assert len(excerpt.encode().decode()) <= 300
