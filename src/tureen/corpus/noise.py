"""Makes clean pairs look like chat: sentinels for protected spans, new numbers, sloppy typing."""

import re
from dataclasses import dataclass
from random import Random

from tureen.formats.schema import require_share
from tureen.text.subwords import sentinel_piece

_WORD = re.compile(r"\d+(?:[.,:]\d+)*(?!\w)|\w+")
_NUMBER = re.compile(r"(?<![\w.,:])\d{2,}(?![\w:]|[.,]\d)")
_LONG_WORD = re.compile(r"[^\W\d_]{4,}")
_MARK = re.compile("\0(\\d+)\0")  # a sentinel that has no number yet
_FIRST = "\0" + "0\0"
_PAUSE = re.compile(r"[,.!?] ")
_PUNCTUATION = re.compile(r"[,.!?]+(?= |$)")
_PLAIN_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"})


@dataclass(frozen=True, kw_only=True)
class Noise:
    """The share of pairs that gets each change, where it can be made."""

    sentinels: float = 0.15  # names and numbers become sentinels, on both sides
    inserts: float = 0.03  # a sentinel stands for an emoji or a tag, on both sides
    numbers: float = 0.3  # other digits, on both sides
    open_end: float = 0.08  # no final full stop, on both sides
    lower_case: float = 0.06  # in the source only, like the rest
    unpunctuated: float = 0.04
    typos: float = 0.05

    def __post_init__(self) -> None:
        require_share(self, *vars(self))

    def apply(self, source: str, target: str, random: Random, sentinels: int) -> tuple[str, str]:
        if random.random() < self.numbers:
            source, target = _new_numbers(source, target, random)
        if sentinels and random.random() < self.sentinels:
            source, target = _mark_shared_words(source, target, random)
        elif sentinels and random.random() < self.inserts:
            source, target = _insert_marks(source, target, random)
        if random.random() < self.open_end and _has_full_stop(source) and _has_full_stop(target):
            source, target = source[:-1], target[:-1]
        if random.random() < self.lower_case:
            source = source.lower()
        if random.random() < self.unpunctuated:
            source = _PUNCTUATION.sub("", source) or source
            target = target[:-1] if _has_full_stop(target) else target
        if random.random() < self.typos:
            source = _mistype(source, target, random)
        return _number_marks(source, target, random, sentinels)


def _has_full_stop(text: str) -> bool:
    return text.endswith(".") and text[-2:-1].isalpha()


def _new_numbers(source: str, target: str, random: Random) -> tuple[str, str]:
    """Only numbers above 31, as smaller ones may be days or hours."""
    shared = sorted(set(_NUMBER.findall(source)) & set(_NUMBER.findall(target)))
    new = {
        number: str(random.randrange(32, 10 ** (min(len(number), 12) + random.randrange(3))))
        for number in shared
        if len(number) > 2 or int(number) > 31
    }
    source, target = (_NUMBER.sub(lambda m: new.get(m[0], m[0]), t) for t in (source, target))
    return source, target


def _mark_shared_words(source: str, target: str, random: Random) -> tuple[str, str]:
    """Replace, or now and then enclose, names, loan words and numbers that both sides have once."""
    sides = [list(_WORD.finditer(text)) for text in (source, target)]
    spellings = [[match[0].lower() for match in side] for side in sides]
    chosen: dict[str, int] = {}
    for match, word in zip(sides[0], spellings[0], strict=True):
        if spellings[0].count(word) == spellings[1].count(word) == 1 and random.random() < 0.7:
            other = sides[1][spellings[1].index(word)]
            capital = any(m[0][0].isupper() and m.start() for m in (match, other))
            long_start = len(word) > 2 and match[0] == other[0] and match[0][0].isupper()
            if (capital and len(word) > 1) or word[0].isdigit() or long_start:
                chosen[word] = 2 * len(chosen)
    enclose = random.random() < 0.12

    def mark(match: re.Match[str]) -> str:
        if (index := chosen.get(match[0].lower())) is None:
            return match[0]
        return f"\0{index}\0{match[0]}\0{index + 1}\0" if enclose else f"\0{index}\0"

    return _WORD.sub(mark, source), _WORD.sub(mark, target)


def _insert_marks(source: str, target: str, random: Random) -> tuple[str, str]:
    """Put a mark at a pause that both sides make, or at their start or end."""
    pauses = [[match.end() for match in _PAUSE.finditer(text)] for text in (source, target)]
    if len(pauses[0]) == len(pauses[1]) > 0:
        i, j = random.choice(list(zip(*pauses, strict=True)))
        if random.random() < 0.5:  # in place of the punctuation
            return (
                f"{source[: i - 2]} {_FIRST} {source[i:]}",
                f"{target[: j - 2]} {_FIRST} {target[j:]}",
            )
        return f"{source[:i]}{_FIRST} {source[i:]}", f"{target[:j]}{_FIRST} {target[j:]}"
    form = random.choice(["{1} {0}", "{1}: {0}", "{0} {1}", "{0} ({1})"])
    return form.format(source, _FIRST), form.format(target, _FIRST)


def _number_marks(source: str, target: str, random: Random, sentinels: int) -> tuple[str, str]:
    """Number the marks in the source's order; sometimes from high up, so that all get practice."""
    marks = _MARK.findall(source)
    if not marks:
        return source, target
    first = random.randrange(sentinels) if random.random() < 0.3 else 0
    pieces = {mark: sentinel_piece((first + n) % sentinels) for n, mark in enumerate(marks)}
    source, target = (_MARK.sub(lambda match: pieces[match[1]], t) for t in (source, target))
    return source, target


def _mistype(source: str, target: str, random: Random) -> str:
    """One slip in a word that is translated; a name must still be copied as it is typed."""
    if random.random() < 0.15 and (plain := source.translate(_PLAIN_UMLAUTS)) != source:
        return plain
    words = [match for match in _LONG_WORD.finditer(source) if match[0] not in target]
    if not words:
        return source
    word = random.choice(words)
    at = random.randrange(word.start() + 1, word.end() - 1)
    here, after = source[at], source[at + 1]
    slip = random.choice(
        [after, here, after + here, here + here + after, random.choice("aeinrst") + after]
    )
    return source[:at] + slip + source[at + 2 :]
