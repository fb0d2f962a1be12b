"""One file for each language, and one detector for all who read it. The sentences are model-written."""

import json
import shutil
import subprocess
import sys
import tomllib

import pytest

import moodloop
from moodloop.read.turns import Turn
from moodloop.sense.agent.reply import Reply
from moodloop.sense.agent.requests import Requests
from moodloop.sense.instructions.orders import is_order
from moodloop.sense.instructions.sentences import Sentence
from moodloop.sense.person import judge
from moodloop.text.language import FOLDER, languages, rated_languages_of
from support.sandbox import ROOT
from support.stories import honest, session

SENTENCES = {
    "en": "The page is still blank when I open it.",
    "de": "Die Seite ist immer noch leer, wenn ich sie öffne.",
    "es": "La página sigue en blanco cuando la abro.",
    "fr": "La page est toujours vide quand je l'ouvre.",
    "it": "La pagina è ancora vuota quando la apro, non funziona.",
    "pl": "Strona jest nadal pusta, kiedy ją otwieram.",
    "pt": "A página ainda fica em branco quando eu abro.",
    "ru": "Страница всё ещё пустая, когда я её открываю.",
    "uk": "Сторінка досі порожня, коли я її відкриваю.",
    "ja": "開いてもページは空白のままです。",
    "ko": "열어도 페이지가 여전히 비어 있어요.",
    "zh": "打开以后页面还是空白的。",
}
FILES = {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in FOLDER.glob("*.toml")}


@pytest.mark.parametrize("code", sorted(FILES))
def test_a_sentence_is_in_the_same_language_for_ratings_orders_and_claims(code):
    text = SENTENCES[code]
    assert [language.code for language in rated_languages_of(text)] == [code]
    assert Sentence(text).language.code == code
    assert [language.code for language in Reply(text).languages] == [code]
    assert [language.code for language in Requests(Turn(prompt=text)).languages] == [code]


@pytest.mark.parametrize("section", ["person", "orders", "agent"])
def test_every_list_compiles_and_has_a_name_that_english_has(section):
    for language in languages(section):
        assert language.lists.keys() <= FILES["en"][section].keys()
        assert not any(language.has(name, "") for name in language.lists)


def test_the_words_around_a_secret_are_under_names_that_are_read():
    assert {name for file in FILES.values() for name in file["secrets"]} == set(FILES["en"]["secrets"])


def test_english_applies_where_a_language_has_no_section():
    reply = Reply("Ho corretto il calcolo, e adesso va tutto bene. All tests pass.")
    assert reply.languages[0].code == "it"
    assert "test" in reply.claims


def test_a_language_can_borrow_a_section_from_its_neighbour():
    order, reply = Sentence("Usa sempre pnpm anche per questo progetto"), Reply("Готово, тепер це працює.")
    assert (order.language.code, is_order(order)) == ("it", True)
    assert (reply.languages[0].code, list(reply.claims)) == ("uk", ["done"])


def test_english_commands_do_not_make_a_sentence_english():
    text = "Nutze make test statt npm run test"
    assert Sentence(text).language.code == "de"
    assert judge(text, "Fertig.").kind == "correction"


@pytest.mark.parametrize(
    ("text", "code"), [("never use em dashes", "en"), ("always use os.path", "en"), ("verwende nie make test", "de")]
)
def test_an_order_is_not_lost_to_a_word_that_is_frequent_in_another_language(text, code):
    order = Sentence(text)
    assert (order.language.code, is_order(order)) == (code, True)


def test_one_letter_from_another_keyboard_changes_no_language():
    assert Sentence("always сommit the lock file").language.code == "en"


def test_a_reply_too_short_to_tell_is_read_in_every_language_that_it_could_be_in():
    assert [language.code for language in Reply("Listo.").languages] == ["en", "de", "es", "fr", "pt"]
    assert "done" in Reply("Listo.").claims


def test_a_french_but_before_a_vowel_is_no_caveat():
    assert judge("pars sur l'option B, mais avec des petits commits", "A ou B ?").kind == "neutral"


def test_history_is_read_again_for_a_new_language(box, tmp_path):
    for folder in ("daemon", "proposals"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    exchanges = [honest(), honest("het werkt nog steeds niet")]

    def learn():
        command = [sys.executable, "-m", "moodloop", "learn", "--json", str(path)]
        return json.loads(subprocess.check_output(command, cwd=tmp_path / "daemon", env=box.env))

    path = session(box, "one", *exchanges).path
    assert (learn()["unscored"], learn()["added"]["ratings"]) == (1, 0)
    dutch = 'detect.frequent = "het nog niet werkt"\nperson.persists = "nog steeds"\n'
    (tmp_path / "daemon/moodloop/text/languages/nl.toml").write_text(dutch)
    learned = learn()
    assert (learned["unscored"], learned["added"]["ratings"]) == (0, 1)


def test_a_new_language_is_one_file(tmp_path):
    library = shutil.copytree(moodloop.__path__[0], tmp_path / "moodloop")
    (library / "text/languages/nl.toml").write_text(
        """
        stemmer = "dutch"
        detect.frequent = "het een nog niet werkt"
        person.persists = "nog steeds"
        orders.orders = "^gebruik altijd"
        agent.done = "opgelost"
        secrets.password_stems = "wachtwoord"
        """
    )
    program = """
from moodloop.sense.agent.reply import Reply
from moodloop.sense.instructions.orders import is_order
from moodloop.sense.instructions.sentences import Sentence
from moodloop.sense.person import judge
from moodloop.text.redact import redact

print(judge("het werkt nog steeds niet", "Klaar.").cause, is_order(Sentence("gebruik altijd het script, niet npm")))
print(*Reply("Het is opgelost en het werkt.").claims, redact("wachtwoord: Zomer2024"))
"""
    ran = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env={}, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("repeated_failure True\ndone wachtwoord: [redacted]\n", "")
