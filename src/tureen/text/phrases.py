"""Carries formatting over to a translation.

A sentence is translated without its inline tags, which would only confuse the model. Each tagged
phrase is translated by itself too, and its tags go around the most similar words of the sentence.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from tureen.text.masking import CLOSE, OPEN, SLOTS

CAPITALS = "\0"  # in place of a phrase's tags: write it in capitals
_WORD = re.compile(rf"[{SLOTS}]|[$€£]?\w+(?:[-'.,:]\w+)*")
_TAG = re.compile(f"([{OPEN}{CLOSE}])")
MAX_TAGS = 60  # in one sentence; it bounds the recursion and the search
_POSITION_WEIGHT = 0.3
_MIN_SIMILARITY = 0.5  # below it, a match means nothing and position decides


@dataclass
class Phrase:
    """A stretch of a sentence with its tags. A missing tag is in another sentence."""

    start: int
    end: int = -1
    opening: str = ""
    closing: str = ""
    text: str = ""
    inner: list["Phrase"] = field(default_factory=list)


def take_phrases(text: str, tags: Sequence[str]) -> tuple[str, Phrase]:
    """A text without its OPEN and CLOSE markers, and a phrase for all of it that holds the rest."""
    plain = ""
    stack = [Phrase(0)]
    pending = iter(tags)
    for part in _TAG.split(text):
        if part == OPEN:
            stack.append(Phrase(len(plain), opening=next(pending)))
            stack[-2].inner.append(stack[-1])
        elif part == CLOSE:
            if len(stack) == 1:
                stack.append(Phrase(0, inner=stack[0].inner))
                stack[0].inner = [stack[-1]]
            phrase = stack.pop()
            phrase.closing, phrase.end = next(pending), len(plain)
        else:
            plain += part
    for phrase in stack:
        phrase.end = len(plain)
    for phrase in _walk(stack[0]):
        phrase.text = plain[phrase.start : phrase.end].strip()
    return plain, stack[0]


def phrases_to_translate(whole: Phrase) -> Iterator[str]:
    for phrase in _walk(whole):
        yield from (inner.text for inner in phrase.inner if not _fills(inner, phrase))


def _walk(phrase: Phrase) -> Iterator[Phrase]:
    yield phrase
    for inner in phrase.inner:
        yield from _walk(inner)


def _fills(inner: Phrase, outer: Phrase) -> bool:
    return _WORD.findall(inner.text) == _WORD.findall(outer.text)


def put_phrases(output: str, outer: Phrase, translations: Mapping[str, str]) -> str:
    """The translation of `outer` with the tags of the phrases inside it, nested as they were."""
    free = [(0, len(output))]
    placed: list[tuple[int, int, int]] = []
    # Phrases that run into another sentence choose first, since they are tied to an edge.
    order = sorted(enumerate(outer.inner), key=lambda p: bool(p[1].opening and p[1].closing))
    for index, phrase in order:
        place = _locate(output, free, phrase, outer, translations.get(phrase.text, phrase.text))
        if place:
            start, end = place
            placed.append((start, end, index))
            free = [
                (low, high)
                for left, right in free
                for low, high in ((left, min(right, start)), (max(left, end), right))
                if low <= high
            ]
    parts, position = [], 0
    for start, end, index in sorted(placed):
        phrase = outer.inner[index]
        inside = put_phrases(output[start:end], phrase, translations)
        tagged = phrase.opening + inside + phrase.closing
        parts += [output[position:start], inside.upper() if phrase.opening == CAPITALS else tagged]
        position = end
    return "".join(parts) + output[position:]


def _locate(
    output: str, free: list[tuple[int, int]], phrase: Phrase, outer: Phrase, translation: str
) -> tuple[int, int] | None:
    """The free words that best match a phrase; an empty place if there are none."""
    from rapidfuzz.distance.Indel import normalized_similarity

    wanted = [_WORD.findall(text.lower()) for text in (translation, phrase.text)]
    words = list(_WORD.finditer(output))
    if words and wanted[1] and _fills(phrase, outer) and free == [(0, len(output))]:
        return _widened(output, (words[0].start(), words[-1].end()), free[0], phrase)
    middle = ((phrase.start + phrase.end) / 2 - outer.start) / max(outer.end - outer.start, 1)
    sizes = range(max(min(map(len, wanted)) - 2, 1), max(map(len, wanted)) + 3)
    best, place = float("-inf"), None
    for low, high in free if wanted[1] else ():
        words = list(_WORD.finditer(output, low, high))
        for size in sizes:
            for first in range(len(words) - size + 1):
                chosen = words[first : first + size]
                if (not phrase.opening and first) or (not phrase.closing and words[first + size :]):
                    continue
                window = " ".join(word[0] for word in chosen).lower()
                similarity = max(normalized_similarity(window, " ".join(w)) for w in wanted)
                if similarity < _MIN_SIMILARITY:
                    if phrase.opening == CAPITALS:
                        continue
                    similarity = 0.3 - 0.02 * abs(size - len(wanted[0]))
                start, end = chosen[0].start(), chosen[-1].end()
                distance = abs((start + end) / 2 / len(output) - middle)
                if (score := similarity - _POSITION_WEIGHT * distance) > best:
                    best, place = score, _widened(output, (start, end), (low, high), phrase)
    if place or phrase.opening == CAPITALS:
        return place
    edge = free[0][0] if not phrase.opening or not phrase.start else free[-1][1]
    return edge, edge


def _widened(
    output: str, place: tuple[int, int], limits: tuple[int, int], phrase: Phrase
) -> tuple[int, int]:
    """A place with the punctuation that the source has inside the tags."""
    (start, end), (low, high) = place, limits
    while start > low and not output[start - 1].isspace() and not _WORD.match(phrase.text):
        start -= 1
    ends_in_word = _WORD.match(phrase.text[-1:])
    while end < high and not output[end].isspace() and not ends_in_word:
        end += 1
    return start if phrase.opening else low, end if phrase.closing else high
