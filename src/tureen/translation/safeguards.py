"""Translates sentences so that no slot, digit or clause is lost, whatever the model does.

An output that fails its checks gives way to the first of these that passes: an alternative from
beam search; a translation with the numbers and symbols as sentinels too; the pieces between all of
those, each translated alone; ever shorter pieces; and for a single word, the word itself.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from tureen.text.casing import continuing
from tureen.text.masking import SLOT, SLOTS, has_words, slot
from tureen.text.numbers import QUANTITY, agree
from tureen.text.sentences import halve
from tureen.translation.checks import (
    STAND_INS,
    SYMBOL,
    Attempt,
    has_wrong_formality,
    sentinels_needed,
    with_text,
)
from tureen.translation.engine import Engine, Hypothesis, Request

_BEAM = 4
_COMFORTABLE_SUBWORDS = 64  # past this, models begin to skip clauses
_BATCH = 600
# How much of its confidence a translation keeps after each kind of rescue.
_AFTER_RETRY, _AFTER_PIECES = 0.8, 0.4
# A model that leaves words out is sure of the rest, so only the length shows it.
_USUAL_LENGTH = {("en", "de"): 1.1, ("de", "en"): 0.85}  # of a translation, against its source
_LENGTH_SLACK = 10  # characters
_LITERAL = re.compile(f"{QUANTITY.pattern}|{SYMBOL.pattern}")
_BETWEEN_PIECES = re.compile(rf"((?:[{SLOTS}]|{_LITERAL.pattern})+)")


class Outcome(NamedTuple):
    """A checked translation, with the same slots as its source."""

    text: str
    confidence: float
    candidates: tuple[str, ...] = ()


def translate_safely(
    engine: Engine, requests: Sequence[Request], *, explain: bool = False
) -> list[Outcome]:
    """The translation of each request. Their texts have slots, not sentinels."""
    outcomes: dict[Request, Outcome] = {}
    attempts = []
    for request in dict.fromkeys(requests):
        if not has_words(request.text):
            outcomes[request] = Outcome(request.text, 1.0)
        elif attempt := _attempt(engine, request):
            attempts.append(attempt)
        else:
            outcomes[request] = _in_halves(engine, request)
    batches = math.ceil(len(attempts) / _BATCH)
    for index in range(batches):
        batch = attempts[index::batches]
        hypotheses = engine.translate([attempt.request for attempt in batch], explain=explain)
        for attempt, hypothesis in zip(batch, hypotheses, strict=True):
            outcome = _best(engine, attempt, hypothesis) or _rescue(engine, attempt.original)
            if explain:
                drafts = tuple(map(attempt.with_slots, hypothesis.candidates))
                outcome = outcome._replace(candidates=drafts)
            outcomes[attempt.original] = outcome
    return [outcomes[request] for request in requests]


def safe_alternatives(engine: Engine, request: Request, count: int) -> list[str]:
    """Up to `count` translations from beam search that pass the checks."""
    attempt = _attempt(engine, request) if has_words(request.text) else None
    if not attempt:
        return []
    texts = map(attempt.verified, engine.alternatives(attempt.request, count))
    return [text for text in texts if text and not has_wrong_formality(request, text)]


def confidence(request: Request, text: str, hypothesis: Hypothesis) -> float:
    """The geometric mean of the subwords' probabilities, less if a translation is short."""
    logprobs = hypothesis.logprobs
    mean = sum(logprobs) / len(logprobs) if logprobs else -math.inf
    fullness = 1.0
    if usual := _USUAL_LENGTH.get((request.source, request.target)):
        fullness = (len(text) + _LENGTH_SLACK) / (len(request.text) + _LENGTH_SLACK) / usual
    return math.exp(min(mean, 0.0)) * min(fullness, 1.0) if mean == mean else 0.0


def _attempt(engine: Engine, request: Request) -> Attempt | None:
    """None if the request is too long or has more slots than the model has sentinels."""
    if not request.text.isascii() and sentinels_needed(request.text) > (
        engine.sentinels or STAND_INS
    ):
        return None
    attempt = Attempt(request, engine)
    text, limit = attempt.request.text, min(engine.max_subwords, _COMFORTABLE_SUBWORDS)
    fits = len(text) < limit or engine.count_subwords(text) <= limit
    return attempt if fits else None


def _best(engine: Engine, attempt: Attempt, first: Hypothesis) -> Outcome | None:
    """The first output if it passes; else the best from beam search that does."""
    request = attempt.original
    text = attempt.verified(first)
    if text and not has_wrong_formality(request, text):
        return Outcome(text, confidence(request, text, first))
    fallback = Outcome(text, confidence(request, text, first) * _AFTER_RETRY) if text else None
    for hypothesis in engine.alternatives(attempt.request, _BEAM):
        if text := attempt.verified(hypothesis):
            outcome = Outcome(text, confidence(request, text, hypothesis) * _AFTER_RETRY)
            if not has_wrong_formality(request, text):
                return outcome
            fallback = fallback or outcome
    return fallback


def _rescue(engine: Engine, request: Request) -> Outcome:
    text, confidence, _ = _with_literals_hidden(engine, request) or _cut_up(engine, request)
    # Numbers that went round the model still need their new language's separators.
    return Outcome(agree(request.text, text, request.source, request.target) or text, confidence)


def _cut_up(engine: Engine, request: Request) -> Outcome:
    pieces = _BETWEEN_PIECES.split(request.text)
    if len(pieces) > 1:
        outcome = _in_pieces(engine, request, pieces, kept=range(1, len(pieces), 2))
    elif " " in request.text:
        outcome = _in_halves(engine, request)
    else:
        return Outcome(request.text, 0.0)
    return Outcome(outcome.text, outcome.confidence * _AFTER_PIECES)


def _with_literals_hidden(engine: Engine, request: Request) -> Outcome | None:
    free = max(map(ord, SLOT.findall(request.text)), default=ord(slot(0))) + 1
    literals: dict[int, str] = {}

    def hide(literal: re.Match[str]) -> str:
        code = free + len(literals)
        literals[code] = literal[0]
        return chr(code)

    text = _LITERAL.sub(hide, request.text)
    attempt = _attempt(engine, with_text(request, text)) if literals and has_words(text) else None
    outcome = attempt and _best(engine, attempt, engine.translate([attempt.request])[0])
    if not outcome:
        return None
    return Outcome(outcome.text.translate(literals), outcome.confidence * _AFTER_RETRY)


def _in_halves(engine: Engine, request: Request) -> Outcome:
    middle = halve(request.text)
    if not middle:
        return Outcome(request.text, 0.0)
    return _in_pieces(engine, request, [request.text[:middle], request.text[middle:]])


def _in_pieces(
    engine: Engine, request: Request, pieces: list[str], kept: Sequence[int] = ()
) -> Outcome:
    """Translate the pieces of a sentence alone, and join them with the source's punctuation."""
    chosen = [i for i, piece in enumerate(pieces) if i not in kept and has_words(piece)]
    cores = [pieces[index].strip(" ,;:") for index in chosen]
    outcomes = translate_safely(engine, [with_text(request, core) for core in cores])
    joined = list(pieces)
    for index, core, outcome in zip(chosen, cores, outcomes, strict=True):
        text = outcome.text
        if index and not core[0].isupper():
            text = continuing(text, engine.count_subwords)
        if index < len(pieces) - 1 and core[-1] not in ".!?":
            text = text.rstrip(".!?, ")
        joined[index] = pieces[index].replace(core, text, 1)
    return Outcome("".join(joined), min((outcome.confidence for outcome in outcomes), default=1.0))
