"""All systems' translations of one sentence, cut into words that remember their spacing."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from tureen.formats.nbest import Hypothesis

Array = NDArray[np.floating]
Pick = tuple[int, int]  # a word of a new sentence: the index of its entry, and its position there

ORDERS = (1, 2, 3, 4)

# Words are cut much as BLEU cuts them, but links and numbers stay whole. A Chinese or Japanese
# character is a word.
_ALONE = r"!-&(-,./:-@\[-`{-~\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff0f\uff1a-\uff20"
_WORD = re.compile(
    r"(\s*)("
    r"(?:https?://|www\.)[!#-;=?-~]{0,2000}[0-9A-Za-z/]"
    r"|[0-9A-Za-z_.+-]{1,64}@[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)+"
    rf"|(?:[^\s{_ALONE}]|(?<=\d)[.,:](?=\d))+"
    r"|\S)"
)


def split_words(text: str) -> list[str]:
    return [word for _, word in _WORD.findall(text.rstrip())]


@dataclass(frozen=True)
class Segment:
    """A stretch of a combined line, and the system whose output it was taken from."""

    text: str
    system: str


@dataclass(frozen=True)
class Entry:
    """One hypothesis. `code` has a character for each word, so an n-gram is a substring."""

    system: int
    share: float  # of its system's vote
    hypothesis: Hypothesis
    code: str
    spellings: Sequence[str]  # each word as it was written, accents composed or not
    spaces: Sequence[str]  # before each word, and after the last


class Pool:
    """The hypotheses for one sentence.

    Empty ones are left out, unless they are the majority and no source says otherwise.
    """

    def __init__(self, lists: Sequence[Sequence[Hypothesis]], source: str = "") -> None:
        self.source = source
        self.systems = len(lists)
        self.words: dict[str, str] = {}  # by code
        self._codes: dict[str, str] = {}
        self.entries: list[Entry] = []
        filled = [[h for h in hypotheses if h.text.strip()] for hypotheses in lists]
        if sum(map(bool, filled)) >= (1 if source.strip() else len(lists) / 2):
            lists = filled
        else:
            lists = [[h for h in hypotheses if not h.text.strip()] for hypotheses in lists]
        for system, hypotheses in enumerate(lists):
            for hypothesis, share in zip(hypotheses, _shares(hypotheses), strict=True):
                text = hypothesis.text.rstrip()
                found = _WORD.findall(text)
                spaces = [*(space for space, _ in found), hypothesis.text[len(text) :]]
                words = [word for _, word in found]
                code = self.encode(words)
                self.entries.append(Entry(system, share, hypothesis, code, words, spaces))

    def encode(self, words: Iterable[str]) -> str:
        codes = []
        for spelling in words:
            word = normalize("NFC", spelling)
            if word not in self._codes:
                self._codes[word] = chr(len(self._codes))
                self.words[self._codes[word]] = word
            codes.append(self._codes[word])
        return "".join(codes)

    def votes(self, weights: Sequence[float] | Array) -> Array:
        """Each entry's part of the vote, given each system's weight. They add up to 1."""
        votes = np.array([(weights[e.system] + 1e-9) * e.share for e in self.entries])
        return votes / votes.sum()

    def first_votes(self, weights: Sequence[float] | Array) -> Array:
        """As `votes`, if each system gave all of its vote to the first of its list."""
        systems = np.array([entry.system for entry in self.entries], np.intp)
        votes = (np.asarray(weights)[systems] + 1e-9) * (np.diff(systems, prepend=-1) > 0)
        return votes / votes.sum()

    @cached_property
    def ngrams(self) -> tuple[dict[tuple[str, int], int], NDArray[np.bool_]]:
        """The column of each n-gram occurrence, and which entries have it [entries, columns]."""
        columns: dict[tuple[str, int], int] = {}
        found = {
            code: [columns.setdefault(key, len(columns)) for key in occurrences(code)]
            for code in dict.fromkeys(entry.code for entry in self.entries)
        }
        table = np.zeros((len(self.entries), len(columns)), bool)
        for row, entry in zip(table, self.entries, strict=True):
            row[found[entry.code]] = True
        return columns, table

    @cached_property
    def orders(self) -> NDArray[np.intp]:
        """The length of each column's n-gram."""
        return np.array([len(ngram) for ngram, _ in self.ngrams[0]], np.intp)

    @cached_property
    def presence(self) -> Array:
        """How much of each system's vote each n-gram has [columns, systems]."""
        presence = np.zeros((self.systems, len(self.orders)), np.float32)
        for entry, row in zip(self.entries, self.ngrams[1], strict=True):
            presence[entry.system] += entry.share * row
        return presence.T

    @property
    def lengths(self) -> Array:
        """Each entry's number of words."""
        return np.array([len(entry.code) for entry in self.entries], float)

    def found_in(self, text: str) -> Array:
        """1 for each column whose n-gram another text has too, else 0."""
        found = set(occurrences(self.encode(split_words(text))))
        return np.array([key in found for key in self.ngrams[0]], np.float32)

    def by_order(self, values: Array) -> Array:
        """Each entry's sum of the columns' values, order by order [entries, orders]."""
        return self.ngrams[1] @ (values[:, None] * (self.orders[:, None] == ORDERS))

    def whole(self, index: int) -> list[Pick]:
        """The picks that spell one entry. The last pick of a sentence stands for its end."""
        return [(index, position) for position in range(len(self.entries[index].spaces))]

    def segments(self, picks: Sequence[Pick], names: Sequence[str]) -> list[Segment]:
        """Spell a sentence, with the systems' own spacing."""
        pieces = []
        for number, (index, position) in enumerate(picks):
            entry = self.entries[index]
            word = "".join(entry.spellings[position : position + 1])
            space = self._space(picks[number - 1] if number else None, entry, position)
            pieces.append((entry.system, space + word))
        runs = groupby((piece for piece in pieces if piece[1]), key=lambda piece: piece[0])
        return [Segment("".join(text for _, text in run), names[system]) for system, run in runs]

    def _space(self, before: Pick | None, entry: Entry, position: int) -> str:
        """At a joint, the spacing comes from an entry that has the same two words in a row."""
        if position == len(entry.code):
            return entry.spaces[-1]
        if before is None:
            return entry.spaces[0]
        earlier = self.entries[before[0]]
        pair = earlier.code[before[1]] + entry.code[position]
        for other, at in ((entry, position - 1), (earlier, before[1])):
            if at >= 0 and other.code.startswith(pair, at):
                return other.spaces[at + 1]
        for other in self.entries:
            if pair in other.code:
                return other.spaces[other.code.index(pair) + 1]
        left, right = self.words[pair[0]], self.words[pair[1]]
        if len(split_words(left + right)) == 1:
            return " "
        if not position or (right[0].isalnum() and not left[-1].isalnum()):
            is_last = before[1] + 1 == len(earlier.code)
            return " " * left.isascii() if is_last else earlier.spaces[before[1] + 1]
        return entry.spaces[position]


def occurrences(code: str) -> list[tuple[str, int]]:
    """Each n-gram with how often it came before, so that a set's overlap is a clipped count."""
    seen: dict[str, int] = {}
    keys = []
    for n in ORDERS:
        for start in range(len(code) - n + 1):
            ngram = code[start : start + n]
            seen[ngram] = earlier = seen.get(ngram, -1) + 1
            keys.append((ngram, earlier))
    return keys


def _shares(hypotheses: Sequence[Hypothesis]) -> list[float]:
    """A softmax of the list's scores."""
    if len(hypotheses) < 2:
        return [1.0] * len(hypotheses)
    scores = np.array([hypothesis.score for hypothesis in hypotheses])
    odds = np.exp(np.maximum(scores - scores.max(), -30))
    return (odds / odds.sum()).tolist()
