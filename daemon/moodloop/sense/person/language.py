"""Tells which languages a message is written in."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("languages")

_ENOUGH = 250  # characters; more says nothing new about the language
_SURE = 1.5  # frequent words
_FOREIGN = 2  # frequent words, to rule out every supported language
_STEM = 5  # letters
_WORD = re.compile(r"[^\W\d_]+")
_NOT_LATIN = re.compile(r"[^\W\0-\u036f\u1e00-\u1eff]")
_PLAIN = {chr(code): unicodedata.normalize("NFD", chr(code))[0] for code in range(0xC0, 0x180)}
_PLAIN |= {"ß": "ss", "ł": "l", "ı": "i", "ё": "е", "œ": "oe", "'": "", "’": "", "¿": "", "¡": ""}
_MARKED = re.compile(f"[{''.join(_PLAIN)}]")


def unaccented(text: str) -> str:
    """People leave out accents and apostrophes when they type fast, so both messages and cues lose them."""
    return text.replace("'", "") if text.isascii() else _MARKED.sub(lambda match: _PLAIN[match[0]], text)


@cache
def supported() -> tuple[str, ...]:
    return tuple(code for code in _index() if (FOLDER / f"{code}.toml").exists())


@cache
def cue_file(code: str) -> str:
    return (FOLDER / f"{code}.toml").read_text(encoding="utf-8")


def languages_of(words: str, nearby: str = "") -> tuple[str, ...]:
    """The supported languages whose cues apply: none if the language is another one.

    `nearby` is other text of the conversation, for when a word or two do not tell.
    """
    words, nearby = words[:_ENOUGH].lower(), nearby[-_ENOUGH:].lower()
    signs = _signs(words)
    if script := _by_script(words):
        around = _by_script(nearby)
        found = [around if around and _index()[around].get("extends") == script else script]
        found += ["en"] if any("en" in speakers for speakers in signs) else []
    elif not words.isascii() and len(_NOT_LATIN.findall(words)) > len(words) / 4:
        found = []
    elif max(_scores(signs).values(), default=0) >= _SURE:
        found = _likeliest(signs)
    else:
        own, usual = _likeliest(signs), _likeliest(_signs(nearby))
        if shared := [code for code in own if code in usual]:
            found = shared + _likeliest([speakers for speakers in signs if set(shared).isdisjoint(speakers)])
        else:
            found = ["en", *usual, *own, *_knowing(words)]
    return tuple(code for code in supported() if code in found)


def _by_script(words: str) -> str:
    if words.isascii():
        return ""
    return next((code for code, script in column("script").items() if re.search(script, words)), "")


def _signs(words: str) -> list[list[str]]:
    """For each frequent word or telling letter in a text, the languages that have it."""
    speakers = _speakers()
    signs = [speakers[word] for word in sorted(speakers.keys() & _WORD.findall(unaccented(words)))]
    if not words.isascii():
        present = set(words)
        signs += [[code] for code, letters in column("letters").items() if not present.isdisjoint(letters)]
    return signs


def _scores(signs: list[list[str]]) -> dict[str, float]:
    scores: dict[str, float] = defaultdict(float)
    for speakers in signs:
        for code in speakers:
            scores[code] += 1 / len(speakers)
    return scores


def _likeliest(signs: list[list[str]]) -> list[str]:
    """The best, and any close second with a word of its own; none if an unsupported language is clearly ahead."""
    scores = _scores(signs)
    best = max(scores.values(), default=0)
    ours = max((score for code, score in scores.items() if code in supported()), default=0)
    if not ours or (best >= _FOREIGN and best > 1.5 * ours):
        return []
    leaders = {code for code, score in scores.items() if score == ours}
    others = {code for speakers in signs if leaders.isdisjoint(speakers) for code in speakers}
    return [code for code, score in scores.items() if code in leaders or (code in others and score >= ours / 2)]


def _knowing(words: str) -> list[str]:
    """For a lone "kaputt": the languages whose cues hold such a word. Looking is far cheaper than compiling them."""
    rare = [word for word in _WORD.findall(unaccented(words))[:4] if len(word) > 3 and word not in _speakers()]
    stems = [word[:_STEM] for word in rare if word not in _plain_cues("en")]
    codes = [code for code in supported() if code in column("words")]
    return [code for code in codes if any(stem in _plain_cues(code) for stem in stems)]


@cache
def _plain_cues(code: str) -> str:
    return unaccented(cue_file(code).partition("[person]")[2])


@cache
def _speakers() -> dict[str, list[str]]:
    """For each frequent word, the languages that have it."""
    speakers: dict[str, list[str]] = {}
    for code, words in column("words").items():
        for word in words.split():
            speakers.setdefault(word, []).append(code)
    return speakers


@cache
def typos() -> dict[str, str]:
    """The words that matter most, by each way to mistype them with two letters changing places."""
    return {
        word[:at] + word[at + 1] + word[at] + word[at + 2 :]: word
        for word in " ".join(column("mistyped").values()).split()
        for at in range(1, len(word) - 1)
    }


@cache
def column(key: str) -> dict[str, str]:
    return {code: entry[key] for code, entry in _index().items() if key in entry}


@cache
def _index() -> dict[str, Any]:
    return tomllib.loads(FOLDER.with_suffix(".toml").read_text(encoding="utf-8"))
