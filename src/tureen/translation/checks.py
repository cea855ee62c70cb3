"""Hands a sentence's slots to the model as sentinels, and checks what comes back."""

import re
from collections import Counter
from itertools import groupby

from tureen.text.masking import SLOT, SLOTS, has_words
from tureen.text.numbers import agree
from tureen.translation.engine import Engine, Hypothesis, Request

STAND_INS = 9  # for a model without sentinels
SYMBOL = re.compile(r"[*=<>|_()\[\]]")  # no translation turns these into words

_SLOT_RUN = re.compile(f"[{SLOTS}]+(?: [{SLOTS}]+)*")
_SENTINEL = re.compile(r"( ?)<extra_id_(\d{1,3})>(?=( ?)(.?))")
_STAND_IN = re.compile(r"( ?)X([1-9])X(?=( ?)(.?))")
_DEBRIS = re.compile("<unk>|</?s>|<pad>|extra_id|[⁇\ufffd\ud800-\udfff]")
_SPACE_AFTER_SLOT = re.compile(f"(?<=[{SLOTS}]) (?=[.,)]|[!?:;](?!\\S))")
_SPACE_BEFORE_STOP = re.compile(r" (?=[.,](?!\S))")
_OPTIONAL_ENDING = re.compile(r"(?<=\w)\(\w{1,5}\)")  # item(s)
_WORD = re.compile(r"\w+")
_SHORTEST = 0.35  # of the source's length; under it, something was left out
_LONGEST = 2.5
_UNSPACED = ("zh", "ja", "ko", "th")  # their lengths in characters compare with no other's
_ADDRESS_FORMS = {
    "formal": re.compile(r"\b(?:[Dd](?:u|ich|ir|eine?[mnrs]?)|[Ee]u(?:ch|er|re[mnrs]?))\b"),
    "informal": re.compile(r"(?<=[\w,] )(?:Sie|Ihnen|Ihre?[mnrs]?)\b"),
}
_OPENS_FORMALLY = re.compile(r"(?:Sie|Ihnen|Ihre[mnrs]?|Ihr(?= [A-ZÄÖÜ]))\b")
_YOU = re.compile(r"\byour?\b", re.IGNORECASE)
_THIRD_PERSON = re.compile(r"\b(?:she|hers?|they|them|theirs?)\b", re.IGNORECASE)
_SHE_OR_THEY = re.compile(r"\b(?:she|her|they|their|it)\b", re.IGNORECASE)


def sentinels_needed(text: str) -> int:
    return len(_SLOT_RUN.findall(text))


class Attempt:
    """A request whose text has slots, and the request with sentinels that the model gets."""

    def __init__(self, request: Request, engine: Engine) -> None:
        self.original = self.request = request
        self._runs = [] if request.text.isascii() else list(_SLOT_RUN.finditer(request.text))
        self._trained = engine.sentinels > 0
        if self._runs:
            # A model that knows no sentinels usually copies what looks like a product code.
            names = (
                f"<extra_id_{index}>" if self._trained else f"X{index + 1}X"
                for index in range(len(self._runs))
            )
            self.request = with_text(request, _SLOT_RUN.sub(lambda _: next(names), request.text))

    def verified(self, hypothesis: Hypothesis) -> str | None:
        """The translation with slots again, or None if it lost, changed or repeated anything."""
        request = self.original
        output = self.with_slots(hypothesis.text)
        if not hypothesis.finished or _DEBRIS.search(output) or not _is_whole(request, output):
            return None
        if not output.isascii() or self._runs:
            slots = sorted(SLOT.findall(output))
            if slots != sorted(SLOT.findall(request.text)):
                return None
        if SYMBOL.search(request.text) and _symbols(request.text) - _symbols(output):
            return None
        if (" ." in output or " ," in output) and not _SPACE_BEFORE_STOP.search(request.text):
            output = _SPACE_BEFORE_STOP.sub("", output)
        return agree(request.text, output, request.source, request.target)

    def with_slots(self, output: str) -> str:
        output = " ".join(output.split())
        if not self._runs:
            return output
        output = (_SENTINEL if self._trained else _STAND_IN).sub(self._slots_for, output)
        if self.original.target == "fr" or _SPACE_AFTER_SLOT.search(self.original.text):
            return output
        return _SPACE_AFTER_SLOT.sub("", output)

    def _slots_for(self, sentinel: re.Match[str]) -> str:
        """The slots of a sentinel, set apart from the words beside it as they were."""
        index = int(sentinel[2]) - (not self._trained)
        if index >= len(self._runs):
            return sentinel[0]
        run, source = self._runs[index], self.original.text
        had_before, had_after = source[: run.start()][-1:], source[run.end() :][:1]
        before = sentinel.string[: sentinel.start()][-1:]
        left = sentinel[1]
        if before and before == had_before:
            left = ""
        elif before and (before.isalnum() or before in ".,:;!?>") and not had_before.isalnum():
            left = " "
        touches_word = not sentinel[3] and sentinel[4].isalnum() and not had_after.isalnum()
        return left + run[0] + (" " if touches_word else "")


def with_text(request: Request, text: str) -> Request:
    return Request(
        text=text,
        source=request.source,
        target=request.target,
        formality=request.formality,
        context=request.context,
    )


def has_wrong_formality(request: Request, output: str) -> bool:
    if request.target != "de":
        return False
    if _ADDRESS_FORMS[request.formality].search(output):
        return True
    if request.formality == "formal" or not _OPENS_FORMALLY.match(output):
        return False
    # At the start of a sentence, Sie is also "she" and "they".
    return bool(_YOU.search(request.text)) and not _SHE_OR_THEY.search(request.text)


def wrong_pronouns(request: Request) -> list[str]:
    """The words for Sie that an informal translation cannot need, for a search to leave out."""
    if request.target != "de" or request.formality == "formal":
        return []
    words = ["Sie", "Ihnen", "Ihr", "Ihre", "Ihren", "Ihrem", "Ihrer", "Ihres"]
    # A search that may not write Sie tries sie next, which only a third person can excuse.
    return words if _THIRD_PERSON.search(request.text) else [*words, *map(str.lower, words)]


def _symbols(text: str) -> Counter[str]:
    return Counter(SYMBOL.findall(_OPTIONAL_ENDING.sub("", text)))


def _is_whole(request: Request, output: str) -> bool:
    """Whether an output is neither empty, nor cut short, nor a loop."""
    source = request.text
    if not has_words(output):
        return False
    if request.source not in _UNSPACED and request.target not in _UNSPACED:
        if len(output) > _LONGEST * len(source) + 20:
            return False
        if len(source) > 40 and len(output) < _SHORTEST * len(source):
            return False
    words = output.lower().split()
    if len(words) - len(set(words)) < 2:
        return True
    return _repeats(output) <= max(_repeats(source), 2)


def _repeats(text: str) -> int:
    """The most times in a row that a word, or a phrase of up to six, occurs."""
    words = _WORD.findall(text.lower())
    most = 1
    for size in range(1, 7):
        for same, run in groupby(a == b for a, b in zip(words, words[size:], strict=False)):
            if same:
                most = max(most, 1 + len(list(run)) // size)
    return most
