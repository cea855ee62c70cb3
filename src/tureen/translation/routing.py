"""Tells a message's language, and chooses the direction in which to translate it."""

import math
import re
from collections.abc import Collection, Mapping

from tureen.errors import LanguageError
from tureen.text.languages import identify, language_code, language_name
from tureen.text.masking import LETTER, MARKER, has_words
from tureen.text.normalization import plain_characters, repair_encoding
from tureen.text.spans import find_spans, may_have_spans
from tureen.translation.engine import Engine
from tureen.translation.message import Format, split_runs
from tureen.translation.results import Detection

_SAMPLE = 400  # characters; more add time and no certainty
_NUMBER = re.compile(r"(?<!\S)[^\s\d]*+\d\S*+")
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_NOT_LATIN = re.compile(r"[^\W\d_a-zA-Z\xaa-\u02ff\u1e00-\u1eff]+")
_TEMPERATURE = 2.0  # subwords are not independent, so their summed evidence overstates
_SURELY_TARGET = 0.999  # how sure it must be that a message needs no translation
# The general identifier is asked only about text that the model's own statistics find unlikely,
# and believed only if it is far from the model's languages.
_MIN_LETTERS = 10
_UNLIKELY = -2.7  # nats a character
_FAR = 10.0  # nats


def prose(text: str, format: Format) -> str:
    """The start of a message without its markup, links, codes and numbers."""
    if len(text) <= _SAMPLE and not may_have_spans(text):
        sample = plain_characters(_NUMBER.sub("", text))
    else:
        sample = ""
        for run in split_runs(text, format):
            if not isinstance(run, str):
                part = run._replace(text=run.text[: 10 * _SAMPLE])
                part = part.hide(find_spans(part.text, other_scripts=False))
                sample += _NUMBER.sub("", MARKER.sub(" ", part.text)).strip() + " "
            if len(sample) > _SAMPLE:
                break
        sample = plain_characters(repair_encoding(sample[:_SAMPLE]))
    return sample.lower() if sample.isupper() else sample


class Router:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.directions = tuple(sorted(engine.directions))
        self._targets: dict[str, list[str]] = {}
        for source, target in self.directions:
            self._targets.setdefault(source, []).append(target)
        self.languages = sorted({code for direction in self.directions for code in direction})
        self._default = "en" if "en" in self._targets else self.directions[0][0]

    def detect(self, text: str, format: Format) -> Detection:
        sample = prose(text, format)
        if not has_words(sample):
            return Detection(language=self._default, confidence=0.0, probabilities={})
        is_other_script = not sample.isascii() and _is_other_script(sample)
        if not sample.isascii() and not is_other_script:
            sample = _NOT_LATIN.sub("", sample)
        scores = self._engine.language_scores(sample)
        if is_other_script or self._may_be_foreign(sample, scores) or not scores:
            general = identify(sample)
            covered = {code: general[code] for code in self.languages if code in general}
            lead = max(general.values()) - max(covered.values(), default=math.inf)
            if lead > 0 and (is_other_script or (lead > _FAR and _plain_words(sample))):
                scores = dict(sorted(general.items(), key=lambda item: -item[1])[:3])
            scores = scores or covered or {self._default: 0.0}
        probabilities = _softmax(scores)
        language = next(iter(probabilities))
        return Detection(
            language=language, confidence=probabilities[language], probabilities=probabilities
        )

    def _may_be_foreign(self, sample: str, scores: Mapping[str, float]) -> bool:
        """Whether the model finds a text unlikely, and not only because of its names."""
        if len(sample) < _MIN_LETTERS or not _is_unlikely(sample, scores):
            return False
        if not (plain := _plain_words(sample)):
            return False
        opened = _plain_words(sample[0].lower() + sample[1:])  # a first word need not be a name
        return all(_is_unlikely(s, self._engine.language_scores(s)) for s in {plain, opened})

    def source_for(self, text: str, format: Format, target: str | None) -> str:
        """The language of a message, given the language (if any) that it should go into."""
        found = self.detect(text, format)
        if found.language not in self.languages:
            return found.language
        sources = [s for s, targets in self._targets.items() if not target or target in targets]
        if found.language in sources or (found.confidence >= _SURELY_TARGET and sources):
            return found.language
        if not sources:
            raise self._unsupported(f"into {_label(target or '')}")
        return max(sources, key=lambda code: found.probabilities.get(code, 0.0))

    def target_for(self, source: str, preferred: Collection[str] = ()) -> str:
        """The language to translate into when none was asked for."""
        targets = self._targets.get(source)
        if not targets:
            raise self._unsupported(f"from {_label(source)}")
        for code in (*preferred, "en"):
            if code in targets:
                return code
        if len(targets) > 1:
            raise LanguageError(
                f"name a target language: the model translates {_label(source)} into "
                f"{_some(targets)}"
            )
        return targets[0]

    def covers(self, source: str, target: str | None) -> bool:
        """Whether the model has a direction; a text can always stay in one of its languages."""
        targets = self._targets.get(source, ())
        return target in targets or (source == target or bool(targets and not target))

    def check(self, source: str | None, target: str | None) -> tuple[str | None, str | None]:
        """The plain codes of the languages that were asked for, if the model has them."""
        source, target = (
            language_code(code) if code and code.lower() != "auto" else None
            for code in (source, target)
        )
        if target and target not in self.languages:
            raise self._unsupported(f"into {_label(target)}")
        if source and not self.covers(source, target):
            raise self._unsupported(
                f"{_label(source)} into {_label(target)}" if target else f"from {_label(source)}"
            )
        return source, target

    def refusal(self, language: str) -> LanguageError:
        """The error for a message that was found to be in a language that is not covered."""
        return LanguageError(
            f"the text seems to be in {_label(language)}, and the model translates "
            f"{self._offer()}; if that is wrong, name the source language"
        )

    def _unsupported(self, what: str) -> LanguageError:
        return LanguageError(f"the model does not translate {what}; it has {self._offer()}")

    def _offer(self) -> str:
        return _some([f"{source}->{target}" for source, target in self.directions[:13]])


def _is_other_script(sample: str) -> bool:
    """Whether most of a text is not in the Latin script. Beside Latin words, names do not count."""
    others = _NOT_LATIN.findall(sample)
    latin = len(LETTER.findall(sample)) - sum(map(len, others))
    return not latin or sum(len(word) for word in others if not word.istitle()) > latin


def _is_unlikely(text: str, scores: Mapping[str, float]) -> bool:
    return max(scores.values(), default=0.0) < _UNLIKELY * len(text)


def _plain_words(sample: str) -> str:
    """A text without what may be names, in any language, or letters that spell one."""
    return " ".join(word for word in _WORD.findall(sample) if len(word) > 1 and word.islower())


def _softmax(scores: Mapping[str, float]) -> dict[str, float]:
    """Probabilities, the highest first."""
    ranked = sorted(scores.items(), key=lambda item: -item[1])
    weights = {code: math.exp((score - ranked[0][1]) / _TEMPERATURE) for code, score in ranked}
    total = sum(weights.values())
    return {code: weight / total for code, weight in weights.items()}


def _label(code: str) -> str:
    name = language_name(code)
    return repr(code[:20]) if name == code else f"{name} ({code})"


def _some(items: list[str]) -> str:
    return ", ".join(items[:12]) + (" and more" if len(items) > 12 else "")
