"""sacreBLEU's corpus scores, with signatures and its paired bootstrap."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sacrebleu import BLEU, CHRF, TER
from sacrebleu.significance import PairedTest

from tureen.errors import InputError
from tureen.metrics.ter import align

METRICS = ("bleu", "chrf", "ter")

_CHINESE = re.compile("[\u4e00-\u9fff]")
_KANA = re.compile("[\u3040-\u30ff]")


@dataclass(frozen=True)
class Score:
    """`interval` is half the 95% confidence interval; `p_value` is against the first system."""

    value: float
    signature: str
    interval: float | None = None
    p_value: float | None = None


def bleu(
    hypotheses: Sequence[str], references: Sequence[str], *, language: str | None = None
) -> float:
    """Corpus BLEU, 0 to 100, of untokenised lines with one reference each."""
    return score([hypotheses], [references], metrics=["bleu"], language=language)[0]["bleu"].value


def chrf(hypotheses: Sequence[str], references: Sequence[str]) -> float:
    """Corpus chrF, 0 to 100, of untokenised lines with one reference each."""
    return score([hypotheses], [references], metrics=["chrf"])[0]["chrf"].value


def score(
    systems: Sequence[Sequence[str]],
    references: Sequence[Sequence[str]],
    *,
    metrics: Sequence[str] = METRICS,
    language: str | None = None,
    resamples: int = 1000,
) -> list[dict[str, Score]]:
    """Each system's scores by metric. Several systems are tested against the first."""
    sizes = [len(lines) for lines in (*systems, *references)]
    if len(set(sizes)) > 1:
        raise InputError(f"hypotheses and references differ in length: {sizes} lines")
    if not systems or not references or not sizes[0]:
        raise InputError("there is nothing to score")
    tokenizer = bleu_tokenizer(language, references[0])
    results: list[dict[str, Score]] = [{} for _ in systems]
    for name in metrics:
        metric = _metric(name, tokenizer, [list(lines) for lines in references])
        if len(systems) == 1:
            value = metric.corpus_score(list(systems[0]), None).score
            results[0][name] = Score(value, str(metric.get_signature()))
            continue
        named: Any = [(str(index), list(lines)) for index, lines in enumerate(systems)]
        signatures, table = PairedTest(named, {name: metric}, None, "bs", resamples)()
        ((title, signature),) = signatures.items()
        rows: Any = table[title]
        for result, lines, row in zip(results, systems, rows, strict=True):
            # sacreBLEU's test calls a system significantly different from its own copy.
            is_copy = row.p_value is not None and list(lines) == list(systems[0])
            p_value = 1.0 if is_copy else row.p_value
            result[name] = Score(float(row.score), str(signature), float(row.ci), p_value)
    return results


def bleu_tokenizer(language: str | None, sample: Sequence[str]) -> str:
    """sacreBLEU's tokeniser for a language, or for the sample's script if none is given."""
    if language is None:
        text = "".join(sample[:1000])
        chinese, kana = len(_CHINESE.findall(text)), len(_KANA.findall(text))
        if chinese + kana > len(text) / 4:
            language = "ja" if kana > chinese / 4 else "zh"
    code = re.split("[-_]", (language or "").lower())[0]
    return {"zh": "zh", "ja": "char", "th": "char"}.get(code, "13a")


class _QuickTER(TER):
    """The same counts from the faster aligner."""

    def _compute_segment_statistics(
        self, hypothesis: str, ref_kwargs: dict[str, Any]
    ) -> list[float]:
        references = ref_kwargs["ref_words"]
        edits = min(align(hypothesis.split(), words).edits for words in references)
        return [edits, sum(map(len, references)) / len(references)]


def _metric(name: str, tokenizer: str, references: list[list[str]]) -> Any:
    if name == "bleu":
        return BLEU(tokenize=tokenizer, force=True, references=references)
    if name == "chrf":
        return CHRF(references=references)
    if name == "ter":
        unspaced = tokenizer != "13a"
        return _QuickTER(normalized=unspaced, asian_support=unspaced, references=references)
    raise InputError(f"unknown metric {name!r}; choose from {', '.join(METRICS)}")
