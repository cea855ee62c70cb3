"""One sentence: made plain for the model, and its translation dressed as the source was."""

import re
from collections.abc import Mapping

from tureen.text import casing
from tureen.text.masking import CLOSE, MARKER, OPEN, SLOT, SLOTS, Masked, has_words, slot
from tureen.text.normalization import calm, plain_characters
from tureen.text.phrases import CAPITALS, Phrase, phrases_to_translate, put_phrases, take_phrases
from tureen.translation.engine import Engine
from tureen.translation.safeguards import Outcome

# Letters, digits and punctuation that any model of the language spells; nothing is shouted.
_ORDINARY = re.compile(r"(?:[a-zäöüß0-9',]++|[A-ZÄÖÜ](?![A-ZÄÖÜ])|[.?!](?![.?!])| (?! ))*+")
_TRIPLE = re.compile(r"([a-zäöü])\1\1")
_TOKEN = re.compile(rf"[\w\u0300-\u036f]+|[^\s{SLOTS}{OPEN}{CLOSE}]")
_UNUSUAL_LETTER = re.compile(r"[^\W\da-zA-ZäöüÄÖÜßẞé_]")
_OURS = re.compile(f"[{SLOTS}{OPEN}{CLOSE}]")
_TAG = re.compile(f"[{OPEN}{CLOSE}]")
_EXPRESSIVE_ENDING = re.compile(r"(?<![.!?…])(?:[.!?…]{2,}+|…)$")
_WRAP = re.compile(r"(?<!\s)[^\S\n]*+\n\s*+")


class Sentence:
    """`texts` is what the model has to translate: the sentence, then each tagged phrase in it."""

    def __init__(self, masked: Masked, engine: Engine, source: str) -> None:
        self._masked = masked
        self._fillings: dict[int, str] = {}
        self._shouted = False
        self._phrases: Phrase | None = None
        self._as_written = text = masked.text
        self._is_ordinary = bool(
            (text.isascii() or source == "de")
            and _ORDINARY.fullmatch(text)
            and not _TRIPLE.search(text)
        )
        self.texts = [text] if self._is_ordinary else self._prepare(engine, source)

    def _prepare(self, engine: Engine, source: str) -> list[str]:
        tags: list[str] = []
        hidden = iter(self._masked.hidden)

        def take(marker: re.Match[str]) -> str:
            character = self._new_slot(next(hidden).output)
            if marker[0] not in (OPEN, CLOSE):
                return character
            tags.append(character)
            return marker[0]

        self._as_written = MARKER.sub(take, self._masked.text)
        text = self._hide_unspellable(plain_characters(self._as_written), engine, source)
        self._shouted = casing.is_shouted(text)
        if self._shouted:
            text = casing.unshout(text, engine.count_subwords)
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

    def _hide_unspellable(self, text: str, engine: Engine, source: str) -> str:
        """Give a slot to each word that the model would misspell."""
        bare = " ".join(_OURS.sub(" ", text).split())
        has_foreign_names = source in ("en", "de") and _UNUSUAL_LETTER.search(text)
        if not has_foreign_names and bare.isprintable() and engine.can_spell(bare):
            return text

        def hide(token: re.Match[str]) -> str:
            word = token[0]
            is_name = has_foreign_names and word[0].isupper() and _UNUSUAL_LETTER.search(word)
            if not is_name and word.isprintable() and engine.can_spell(word):
                return word
            return self._new_slot(word.translate(self._masked.escapes))

        return _TOKEN.sub(hide, text)

    def finish(self, output: str, done: Mapping[str, Outcome]) -> str:
        """The final text, given the translation of the sentence and the outcomes of `texts`."""
        escapes = self._masked.escapes
        if self._is_ordinary:
            return output.translate(escapes) if escapes else output
        source = _TAG.sub("", self._as_written)
        if ending := _EXPRESSIVE_ENDING.search(source):
            output = output.rstrip(".!?… ") + ending[0]
        if self._shouted:
            output = output.upper()
        if self._phrases:
            phrases = {text: done[text].text for text in self.texts[1:]}
            output = put_phrases(output, self._phrases, phrases)
        output = _rewrap(source, _keep_hard_spaces(source, output))
        return output.translate({**escapes, **self._fillings})


def _mark_stress(text: str, tags: list[str], engine: Engine) -> str:
    """Turn each word in capitals into a tagged phrase in ordinary case."""
    for word in reversed(list(casing.stressed_words(text, engine.count_subwords))):
        before, usual = text[: word.start()], casing.usual_case(word[0], engine.count_subwords)
        if not has_words(before) and not SLOT.search(before):
            usual = usual.capitalize()
        index = len(_TAG.findall(before))
        tags[index:index] = [CAPITALS, CAPITALS]
        text = before + OPEN + usual + CLOSE + text[word.end() :]
    return text


def _keep_hard_spaces(source: str, output: str) -> str:
    """Put no-break spaces back beside the numbers and names that they stood beside."""
    if "\xa0" not in source and "\u202f" not in source:
        return output
    parts = re.split(r"(\s+)", source)
    for left, space, right in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
        if space.strip("\xa0\u202f"):
            continue
        right = right.rstrip(".,!?") or right
        for pattern in (rf"(?<={re.escape(left)}) ", rf" (?={re.escape(right)})"):
            output, count = re.subn(pattern, space, output, count=1)
            if count:
                break
    return output


def _rewrap(source: str, output: str) -> str:
    """Break a sentence of HTML over as many lines as its source, at about the same places."""
    if "\n" not in source:
        return output
    length = len(output)
    for wrap in reversed(list(_WRAP.finditer(source))):
        wanted = length * wrap.start() / len(source)
        spaces = [space.start() for space in re.finditer(r"(?<=\S) (?=\S)", output)]
        place = min(spaces, key=lambda space: abs(space - wanted), default=len(output))
        output = output[:place] + wrap[0] + output[place + 1 :]
    return output
