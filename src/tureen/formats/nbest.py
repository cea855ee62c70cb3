"""Reads systems' outputs: plain lines, Marian and Moses n-best lists, fairseq logs, JSON Lines."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from tureen.errors import InputError
from tureen.formats.files import display_name, read_lines
from tureen.formats.pieces import join_pieces

_MOSES = re.compile(r"\s*(\d{1,12})\s*\|\|\|")
_FAIRSEQ = re.compile(r"([HDP])-(\d{1,12})\t")
_OBJECT = r'\s*(?:\[\s*)?\{(?=\s*")'  # also in an array, so that it is refused and not misread
_JSON = re.compile(_OBJECT + r'.*"candidates"\s*:', re.DOTALL)
_OURS = re.compile(_OBJECT + r'(?=.*"text"\s*:).*"confidence"\s*:', re.DOTALL)
_UNWRITABLE = re.compile("[\n\r\ud800-\udfff]")
_PHRASE_SPAN = re.compile(r"\|\d+-\d+\|")
_OPENING_LINES = 1000  # that decide the format
_NOT_JSON_LINES = "expected JSON Lines, with one whole object on each line"


@dataclass(frozen=True)
class Hypothesis:
    """One translation, with whatever its system said about it.

    `text` has its subwords joined. `logprobs`, if known, has a natural logarithm for each token.
    """

    text: str
    score: float = 0.0
    features: Mapping[str, float] = field(default_factory=dict)
    tokens: Sequence[str] = ()
    logprobs: Sequence[float] | None = None
    eos_logprob: float = 0.0


Lists = dict[int, list[Hypothesis]]  # by sentence id


def read_nbest(path: Path | None) -> Lists:
    """Each sentence's hypotheses in the file's order, by rising id. The format is detected."""
    lines = list(read_lines(path))
    parse = _parser(lines)
    if parse is None:
        return {index: [Hypothesis(line)] for index, line in enumerate(lines)}
    lists: Lists = {}
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                parse(line, lists)
        except ValueError as error:
            raise InputError(f"{display_name(path)}:{number}: {error}") from None
    return dict(sorted(lists.items()))


def read_systems(paths: Sequence[Path]) -> dict[str, Lists]:
    """Several systems' outputs for the same sentences, by `system_names`."""
    files = [read_nbest(path) for path in paths]
    check_aligned(dict(zip(map(display_name, paths), files, strict=True)))
    for path, lists in zip(paths, files, strict=True):
        if missing := files[0].keys() - lists.keys():
            raise InputError(
                f"{display_name(path)}: has no sentence with id {min(missing)}, "
                f"which {display_name(paths[0])} has"
            )
    return dict(zip(system_names(paths), files, strict=True))


def skips_ids(lists: Lists) -> bool:
    """Whether line numbers and sentence ids part ways."""
    return max(lists, default=-1) >= len(lists)


def system_names(paths: Sequence[Path]) -> list[str]:
    """File names without .gz; where two are equal, as many folders as tell them apart."""
    parts = [Path(str(path).removesuffix(".gz")).absolute().parts for path in paths]
    names = []
    for index, own in enumerate(parts):
        depth = 1
        while any(other != own and other[-depth:] == own[-depth:] for other in parts):
            depth += 1
        copies = parts[:index].count(own)
        names.append("/".join(own[-depth:]) + (f"#{copies + 1}" if copies else ""))
    return names


def check_aligned(files: Mapping[str, Sized]) -> None:
    """Refuse line-aligned inputs of unequal length, naming them."""
    by_size: dict[int, list[str]] = {}
    for name, lines in files.items():
        by_size.setdefault(len(lines), []).append(name)
    if len(by_size) > 1:
        sizes = "; ".join(f"{size} in {', '.join(names)}" for size, names in by_size.items())
        raise InputError(
            "the inputs must have the same number of lines, empty ones included, "
            f"but there are {sizes}"
        )


def _parser(lines: list[str]) -> Callable[[str, Lists], None] | None:
    opening = list(islice(filter(str.strip, lines), _OPENING_LINES))
    for pattern, parse in ((_OURS, _add_translation), (_JSON, _add_json), (_MOSES, _add_moses)):
        # A list below a title or a log must be refused, not taken for plain translations.
        found = [bool(pattern.match(line)) for line in opening]
        if found and (found[0] or 2 * sum(found) >= len(found)):
            return parse
    if any(pattern.match("\n".join(opening)) for pattern in (_OURS, _JSON)):
        return _refuse_document
    kinds = {match[1] for line in lines if (match := _FAIRSEQ.match(line))}
    if "H" not in kinds:
        return None
    # The versions of fairseq that print D lines also print logarithms to base 2.
    scale = math.log(2) if "D" in kinds else 1.0
    return lambda line, lists: _add_fairseq(line, lists, scale)


def _number(value: object) -> float:
    try:
        number = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if math.isnan(number) or number == math.inf or isinstance(value, bool):
        raise ValueError(f"expected a score, found {str(value)[:40]!r}")
    return max(number, -1e9)  # minus infinity would make sums meaningless


def _with_token_scores(hypothesis: Hypothesis, scores: list[float]) -> Hypothesis:
    """Scores that do not fit the tokens belong to subwords that were joined, and are no use."""
    size = len(hypothesis.tokens)
    if len(scores) not in (size, size + 1):
        return hypothesis
    return replace(hypothesis, logprobs=scores[:size], eos_logprob=sum(scores[size:], 0.0))


def _split(text: str) -> list[str]:
    return [token for token in text.split(" ") if token]  # a no-break space is part of a token


def _refuse_document(line: str, lists: Lists) -> None:
    raise ValueError(_NOT_JSON_LINES)


def _record(line: str) -> dict[str, object]:
    try:
        record = json.loads(line)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"not valid JSON: {getattr(error, 'msg', 'nested too deeply')}") from None
    if not isinstance(record, dict):
        raise ValueError(_NOT_JSON_LINES)
    return record


def _add_translation(line: str, lists: Lists) -> None:
    """A line of `tureen translate --json`. Alternatives have no scores, so the nth weighs 1/n."""
    record = _record(line)
    others = record.get("alternatives", [])
    texts = [record.get("text"), *others] if isinstance(others, list) else [None]
    hypotheses = []
    for rank, text in enumerate(texts, 1):
        if not isinstance(text, str) or _UNWRITABLE.search(text):
            raise ValueError('expected one line of "text", and perhaps a list of "alternatives"')
        hypotheses.append(Hypothesis(text, -math.log(rank)))
    lists[len(lists)] = hypotheses


def _add_json(line: str, lists: Lists) -> None:
    candidates = _record(line).get("candidates")
    if not isinstance(candidates, list) or not candidates:
        raise ValueError('expected an object with a list of one or more "candidates"')
    hypotheses = []
    for number, fields in enumerate(candidates, 1):
        match fields:
            case {"tokens": list(tokens), "logprobs": list(scores)}:
                if not all(isinstance(token, str) for token in tokens):
                    raise ValueError(f"candidate {number} has a token that is not a string")
                if _UNWRITABLE.search("".join(tokens)):
                    raise ValueError(f"candidate {number} has a line break or a lone surrogate")
                if len(tokens) != len(scores):
                    raise ValueError(
                        f"candidate {number} has {len(tokens)} tokens but {len(scores)} logprobs"
                    )
            case _:
                raise ValueError(f'candidate {number} needs lists of "tokens" and "logprobs"')
        logprobs = [_number(score) for score in scores]
        eos = 0.0 if fields.get("eos_logprob") is None else _number(fields["eos_logprob"])
        mean = (sum(logprobs) + eos) / (len(logprobs) + 1)
        hypotheses.append(Hypothesis(join_pieces(tokens), mean, {}, tokens, logprobs, eos))
    lists[len(lists)] = hypotheses


def _add_moses(line: str, lists: Lists) -> None:
    """`id ||| text ||| features ||| total`, perhaps with alignments and word scores."""
    match = _MOSES.match(line)
    if match is None:
        raise ValueError("expected an n-best entry, 'id ||| text ||| features ||| score'")
    text, *fields = line[match.end() :].split("|||")
    groups: dict[str, list[float]] = {}
    total = 0.0
    for items in filter(None, map(str.split, fields)):
        if items[0].endswith(("=", ":")):
            for item in items:
                if item.endswith(("=", ":")):
                    values = groups.setdefault(item[:-1], [])
                else:
                    values.append(_number(item))
        elif len(items) == 1 and not re.match(r"\d[\d-]*[-=,]\d", items[0]):  # not an alignment
            total = _number(items[0])
    word_scores = groups.pop("WordScores", None)
    features = {
        name if len(values) == 1 else f"{name}_{index}": value
        for name, values in groups.items()
        for index, value in enumerate(values)
    }
    tokens = [token for token in _split(text) if not _PHRASE_SPAN.fullmatch(token)]
    hypothesis = Hypothesis(join_pieces(tokens), total, features, tokens)
    if word_scores is not None:
        hypothesis = _with_token_scores(hypothesis, word_scores)
    lists.setdefault(int(match[1]), []).append(hypothesis)


def _add_fairseq(line: str, lists: Lists, scale: float) -> None:
    """H (tokens), D (detokenised) and P (token scores) lines; all others are skipped."""
    match = _FAIRSEQ.match(line)
    if match is None:
        return
    kind, rest = match[1], line[match.end() :]
    hypotheses = lists.setdefault(int(match[2]), [])
    score, _, text = rest.partition("\t")
    if kind == "H":
        tokens = _split(text)
        hypotheses.append(Hypothesis(join_pieces(tokens), _number(score) * scale, {}, tokens))
    elif not hypotheses:
        raise ValueError(f"this {kind} line comes before its H line")
    elif kind == "D":
        hypotheses[-1] = replace(hypotheses[-1], text=join_pieces(_split(text)))
    else:
        scores = [_number(item) * scale for item in rest.split()]
        hypotheses[-1] = _with_token_scores(hypotheses[-1], scores)
