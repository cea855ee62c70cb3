"""The filters that need no translation model (Wang et al. 2020), made safe for chat.

Chat is full of names, numbers and short replies that are rightly the same in both languages, so
the rules on letters, copies and languages make way for what the two sides share.

A verdict is None for a good pair, else the filter's name, a colon and the cause.
"""

import re
import string
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from html import unescape

from rapidfuzz.distance import Levenshtein

from tureen.corpus.identification import identifier
from tureen.corpus.words import UNSPACED
from tureen.text.normalization import plain_characters, repair_encoding
from tureen.text.numbers import has_digits

Texts = tuple[str, str]  # in the source and the target language
Verdict = str | None

_MAX_WORD = 40  # characters
_MIN_DISTANCE = 0.2  # edits a character
_SHORT_REPLY = 3  # words
_LONGEST_NAME = 6  # words
# In nats of py3langid's scores.
_FOREIGN = 9.0  # by which a side's language may trail the likeliest
_CLEAR = 3.5  # by which one language leads the other in a text that needs translating
_CLEAR_IN_NAME = 12.0  # the same where every word has a capital
_APART = 2.0  # by which two sides have to differ in their leaning to count as two languages

_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_UNDECODED = re.compile("[\ufffd-\uffff\ud800-\udfff]")
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_TAG = re.compile(r"</[a-zA-Z][\w:]*>|<!--|<[a-z][a-z0-9]*(?: ?/?>|\s+[\w:-]+=)|<(?:BR|P) ?/?>")
_ASCII_LETTERS = (string.ascii_letters + " ").encode()
_DIGIT = re.compile(r"\d")
_ADDRESS = re.compile(r"://|www\.|\w@\w")
_WORD = re.compile(r"\w+")


def normalized(text: str) -> str:
    """The paper's pre-processing of characters: encoding, width, Unicode form and punctuation."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: unescape(entity[0]), text)
    return plain_characters(repair_encoding(text))


@dataclass(frozen=True, kw_only=True)
class Rules:
    """Judges batches of pairs, each pair by itself."""

    languages: Sequence[str]
    skip: Sequence[str]
    max_words: int
    max_ratio: float

    def __call__(self, batch: Sequence[Texts]) -> tuple[list[Verdict], bytes]:
        """The verdicts, and eight bytes for each pair that are equal in duplicates."""
        plain = [(plain_characters(source), plain_characters(target)) for source, target in batch]
        verdicts = [self._form_fault(raw, texts) for raw, texts in zip(batch, plain, strict=True)]
        sound = [index for index, verdict in enumerate(verdicts) if verdict is None]
        faults = self._language_faults([plain[index] for index in sound])
        for index, fault in zip(sound, faults, strict=True):
            verdicts[index] = fault
        return verdicts, b"".join([_fingerprint(*texts) for texts in plain])

    def _form_fault(self, raw: Texts, plain: Texts) -> Verdict:
        if not all(plain):  # whatever is skipped, half a pair is no pair
            return "length: a side is empty"
        if "invalid" not in self.skip and (cause := _damage(" ".join(raw)) or _symbols(*plain)):
            return f"invalid: {cause}"
        if "length" not in self.skip and (cause := self._length_fault(*plain)):
            return f"length: {cause}"
        return None

    def _length_fault(self, source: str, target: str) -> str | None:
        (fewest, most), (other_fewest, other_most) = _word_range(source), _word_range(target)
        longer, shorter = max(fewest, other_fewest), min(most, other_most)
        if longer > self.max_words:
            return f"over {self.max_words} words"
        if longer + 1 > self.max_ratio * (shorter + 1):
            return "one side is much longer"
        if _has_long_word(source, target) or _has_long_word(target, source):
            return f"a word of over {_MAX_WORD} characters"
        return None

    def _language_faults(self, batch: Sequence[Texts]) -> list[Verdict]:
        if {"language", "edit-distance"} <= set(self.skip):
            return [None] * len(batch)
        known = [identifier().knows(language) for language in self.languages]
        sources, targets = (
            identifier().shortfalls([texts[side] for texts in batch], self.languages).tolist()
            for side in (0, 1)
        )
        verdicts: list[Verdict] = []
        suspects = []
        for index, (texts, source, target) in enumerate(zip(batch, sources, targets, strict=True)):
            # How far each side leans to the source language rather than the target language.
            leanings = (source[1] - source[0], target[1] - target[0]) if all(known) else None
            verdicts.append(self._copied_or_swapped(texts, leanings))
            if verdicts[-1] is None and (source[0] > _FOREIGN or target[1] > _FOREIGN):
                suspects.append(index)
        for side, language in enumerate(self.languages):
            if known[side] and "language" not in self.skip:
                own = [_own_words(batch[index][side], batch[index][1 - side]) for index in suspects]
                shortfalls = identifier().shortfalls(own, [language])[:, 0]
                for index, shortfall in zip(suspects, shortfalls, strict=True):
                    if shortfall > _FOREIGN and verdicts[index] is None:
                        verdicts[index] = f"language: a side is not in {language}"
        return verdicts

    def _copied_or_swapped(self, texts: Texts, leanings: tuple[float, float] | None) -> Verdict:
        if "edit-distance" not in self.skip and _is_copy(*texts, leanings):
            return "edit-distance: an untranslated copy"
        if "language" not in self.skip and leanings and leanings[1] - leanings[0] > _CLEAR:
            return "language: the sides are swapped"
        return None


def _fingerprint(source: str, target: str) -> bytes:
    """Case counts only in a short reply: people type those in several ways, all worth learning."""
    text = f"{source}\t{target}"
    text = text if source.count(" ") < _SHORT_REPLY else text.lower()
    return blake2b(text.encode(errors="replace"), digest_size=8).digest()


def _damage(text: str) -> str | None:
    if not text.isprintable() and _CONTROL.search(text):
        return "a control character"
    if not text.isascii() and (_UNDECODED.search(text) or repair_encoding(text) != text):
        return "damaged encoding"
    if ("<" in text and _TAG.search(text)) or ("&" in text and _ENTITY.search(text)):
        return "markup"
    return None


def _symbols(source: str, target: str) -> str | None:
    """Under half of a side is letters or, where both sides have numbers, letters and digits."""
    for text in (source, target):
        size = len(text) - text.count(" ")
        if 2 * len(text.encode().translate(None, _ASCII_LETTERS)) <= size:
            continue
        letters = sum(map(str.isalpha, text))
        if 2 * letters < size:  # the vowels of Indian scripts are marks, not letters
            letters += sum(unicodedata.category(character)[0] == "M" for character in text)
        if 2 * letters < size:
            digits = len(_DIGIT.findall(text)) if all(map(has_digits, (source, target))) else 0
            is_table = not letters and text.count(" ") >= _SHORT_REPLY
            if is_table or 2 * (letters + digits) < size:
                return "too few letters"
    return None


def _word_range(text: str) -> tuple[int, int]:
    """The fewest and most words that a text may have: some scripts put no spaces between them."""
    words = text.count(" ") + 1
    if text.isascii() or not UNSPACED.search(text):
        return words, words
    characters = len(UNSPACED.findall(text))
    return words + characters // 6, words + characters


def _has_long_word(text: str, other: str) -> bool:
    """A link or a code that both sides have does not count."""
    words = text.split(" ")
    return max(map(len, words)) > _MAX_WORD and any(
        len(word) > _MAX_WORD
        and word.strip(string.punctuation) not in other
        and not UNSPACED.search(word)
        for word in words
    )


def _is_copy(source: str, target: str, leanings: tuple[float, float] | None) -> bool:
    """Whether two sides are nearly equal, although there was something to translate."""
    lowered = source.lower(), target.lower()
    if Levenshtein.normalized_distance(*lowered, score_cutoff=_MIN_DISTANCE) >= _MIN_DISTANCE:
        return False
    is_reworded = _WORD.findall(lowered[0]) != _WORD.findall(lowered[1])
    if is_reworded and leanings and leanings[0] - leanings[1] > _APART:
        return False  # a few translated words around a long name
    words = [word for word in _WORD.findall(source) if len(word) > 1 and word.isalpha()]
    if not words or not leanings:
        return bool(words)
    if len(words) > 1 and all(word[0].isupper() for word in words):
        return len(words) > _LONGEST_NAME or abs(leanings[0]) > _CLEAR_IN_NAME
    return len(words) > _SHORT_REPLY or abs(leanings[0]) > _CLEAR


def _own_words(text: str, other: str) -> str:
    """A text without links, and without the names, codes and letters that its other side has."""
    shared = {word for word in _WORD.findall(other) if len(word) == 1 or not word.islower()}
    words = (word for word in text.split() if not _ADDRESS.search(word))
    return " ".join(word for word in words if shared.isdisjoint(_WORD.findall(word)))
