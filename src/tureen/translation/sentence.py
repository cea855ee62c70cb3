"""One sentence: made plain for the model, and its translation dressed as the source was."""

import re
from collections.abc import Mapping

from tureen.text import casing, names
from tureen.text.masking import (
    ASIDE,
    CLOSE,
    MARKER,
    OPEN,
    SLOT,
    SLOTS,
    Masked,
    has_words,
    slot,
)
from tureen.text.normalization import calm, curl_quotes, plain_characters
from tureen.text.phrases import CAPITALS, Phrase, phrases_to_translate, put_phrases, take_phrases
from tureen.translation.engine import Engine
from tureen.translation.safeguards import Outcome

# Letters, digits and punctuation that any model of the language spells; nothing is shouted.
_ORDINARY = re.compile(r"(?:[a-zäöüß0-9',]++|[A-ZÄÖÜ](?![A-ZÄÖÜ])|[.?!](?![.?!])| (?! ))*+")
_TRIPLE = re.compile(r"([a-zäöü])\1\1")
_TOKEN = re.compile(rf"[\w\u0300-\u036f]+|[^\s{SLOTS}{OPEN}{CLOSE}]")
_PLAIN_TERM = re.compile(r"[^\W\d_]+(?:[ -][^\W\d_]+)*")
_TERMS_SHOWN_BAR = 0.7  # of the masked sentence's confidence
_LONG_CAPITALS = re.compile("[A-Z]{5}")
_OURS = re.compile(f"[{SLOTS}{OPEN}{CLOSE}]")
_TAG = re.compile(f"[{OPEN}{CLOSE}]")
_BETWEEN_WORD_AND_ASIDE = re.compile(rf"(?<=\w)(?={ASIDE})|(?<={ASIDE})(?=\w)")
_EXPRESSIVE_ENDING = re.compile(r"(?<![.!?…])(?:[.!?…]{2,}+|…)$")
_SPECIAL_SPACE = re.compile("[\n\xa0\u202f]")
_REACH = 8  # words by which a translation may have moved a line break


class Sentence:
    """`texts` is what the model has to translate: the sentence, then each tagged phrase in it.

    A sentence with glossary terms is also tried with their translations written into it, since a
    model that sees the word gets its article right.
    """

    def __init__(self, masked: Masked, engine: Engine, source: str) -> None:
        self._masked = masked
        self._fillings: dict[int, str] = {}
        self._terms: dict[int, str] = {}  # the fillings that come from a glossary
        self._shouted = False
        self._phrases: Phrase | None = None
        self._as_written = text = masked.text
        self._is_ordinary = bool(
            (text.isascii() or source == "de")
            and _ORDINARY.fullmatch(text)
            and not _TRIPLE.search(text)
        )
        self.texts = (
            [self._hide_names(text, source)] if self._is_ordinary else self._prepare(engine, source)
        )
        self.texts[0] = casing.plain_greeting(self.texts[0])
        if self._terms:
            self.texts.append(self.texts[0].translate(self._terms))

    def _prepare(self, engine: Engine, source: str) -> list[str]:
        tags: list[str] = []
        hidden = iter(self._masked.hidden)

        def take(marker: re.Match[str]) -> str:
            original, output = next(hidden)
            character = self._new_slot(output)
            if output != original and _PLAIN_TERM.fullmatch(output) and engine.can_spell(output):
                self._terms[ord(character)] = output
            if marker[0] not in (OPEN, CLOSE):
                return character
            tags.append(character)
            return marker[0]

        # A word that touches an emoji would be read as the second half of a word.
        self._as_written = MARKER.sub(take, _BETWEEN_WORD_AND_ASIDE.sub(" ", self._masked.text))
        text = self._hide_names(plain_characters(self._as_written), source)
        text = self._hide_words(text, engine, source)
        self._shouted = casing.is_shouted(text)
        if self._shouted:
            text = casing.capitalised(casing.unshout(text, engine.count_subwords))
        else:
            text = _mark_stress(text, tags, engine)
        text = calm(text)
        if not tags:
            return [text]
        text, self._phrases = take_phrases(text, tags)
        phrases = filter(has_words, phrases_to_translate(self._phrases))
        return [" ".join(text.split()), *phrases]

    def _new_slot(self, filling: str) -> str:
        character = slot(len(self._fillings))
        self._fillings[ord(character)] = filling
        return character

    def _hide(self, text: str) -> str:
        return self._new_slot(text.translate(self._masked.escapes))

    def _hide_names(self, text: str, source: str) -> str:
        for start, end in reversed(list(names.introduced_names(text, source))):
            text = text[:start] + self._hide(text[start:end]) + text[end:]
        return text

    def _hide_words(self, text: str, engine: Engine, source: str) -> str:
        """Give slots to foreign names, codes, and words that the model would misspell."""
        bare = " ".join(_OURS.sub(" ", text).split())
        spellable = bare.isprintable() and engine.can_spell(bare)
        if spellable and not (
            names.has_unusual_letters(bare, source) or _LONG_CAPITALS.search(bare)
        ):
            return text

        def hide(token: re.Match[str]) -> str:
            word = token[0]
            if names.is_foreign_name(word, source) or casing.is_code(word, engine.count_subwords):
                return self._hide(word)
            is_safe = spellable or (word.isprintable() and engine.can_spell(word))
            return word if is_safe else self._hide(word)

        return _TOKEN.sub(hide, text)

    def outcome(self, done: Mapping[str, Outcome]) -> Outcome:
        """The sentence's translation, with slots, among the outcomes of `texts`."""
        masked = done[self.texts[0]]
        if not self._terms:
            return masked
        text, confidence, _ = done[self.texts[-1]]
        for code, term in self._terms.items():
            text, count = re.subn(rf"(?<![\w-]){term}(?![\w-])", chr(code), text, count=1)
            if not count:
                return masked
        if confidence < _TERMS_SHOWN_BAR * masked.confidence:
            return masked
        return Outcome(text, confidence, masked.candidates)

    def finish(self, output: str, done: Mapping[str, Outcome], target: str) -> str:
        """The final text, given the translation of the sentence and the outcomes of `texts`."""
        output = _framed_as(self.texts[0], output)
        if not self._is_ordinary:
            output = self._dressed(output, done, target)
        escapes = self._masked.escapes
        if escapes or self._fillings:
            return output.translate({**escapes, **self._fillings})
        return output

    def _dressed(self, output: str, done: Mapping[str, Outcome], target: str) -> str:
        source = _TAG.sub("", self._as_written)
        if ending := _EXPRESSIVE_ENDING.search(source):
            output = output.rstrip(".!?… ") + ending[0]
        if self._shouted:
            output = casing.shout(output, source)
        output = curl_quotes(output, source, target)
        if self._phrases:
            phrases = {text: done[text].text for text in self.texts[1:]}
            output = put_phrases(output, self._phrases, phrases)
        return _keep_spaces(source, output)


def _framed_as(source: str, output: str) -> str:
    """Give a translation the first capital and the last stop of its source, if it has none."""
    if source[:1].isupper() and output[:1].islower():
        output = casing.capitalised(output)
    if source.endswith((".", "!", "?")) and output[-1:].isalnum():
        output += source[-1]
    return output


def _mark_stress(text: str, tags: list[str], engine: Engine) -> str:
    """Turn each run of words in capitals into a tagged phrase in ordinary case."""
    for run in reversed(list(casing.stressed_phrases(text, engine.count_subwords))):
        before, usual = text[: run.start()], casing.unshout(run[0], engine.count_subwords)
        if not has_words(before) and not SLOT.search(before):
            usual = casing.capitalised(usual)
        index = len(_TAG.findall(before))
        tags[index:index] = [CAPITALS, CAPITALS]
        text = before + OPEN + usual + CLOSE + text[run.end() :]
    return text


def _keep_spaces(source: str, output: str) -> str:
    """Put back the line breaks of wrapped HTML, and no-break spaces.

    Each goes beside a number or name that it stood beside, or else at about the same place.
    """
    if not _SPECIAL_SPACE.search(source):
        return output
    words = output.split(" ")
    spaces = dict.fromkeys(range(len(words) - 1), " ")  # the one after each word
    parts = re.split(r"(\s+)", source)
    for index, space in enumerate(parts[1::2]):
        if not _SPECIAL_SPACE.search(space):
            continue
        left, right = parts[2 * index], parts[2 * index + 2].rstrip(".,!?")
        wanted = round((index + 1) * len(words) / len(parts[::2])) - 1
        near = range(wanted - _REACH, wanted + _REACH + 1)
        best = max(
            (at for at in near if spaces.get(at) == " "),
            key=lambda at: (
                words[at] == left,
                words[at + 1].rstrip(".,!?") == right,
                -abs(at - wanted),
            ),
            default=None,
        )
        if best is not None:
            spaces[best] = space
        elif "\n" in space:
            words[-1] += space
    return "".join(word + spaces.get(at, "") for at, word in enumerate(words))
