"""Measures message handling, and prints the figures of docs/translating.md and conversations.md.

DATA is a folder with chat/bcontrast, chat/wmt22, formality and parallel/en-ro.
"""

import argparse
import csv
import gzip
import json
import re
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sacrebleu import CHRF

from tureen import Conversation, Translator
from tureen.formats.files import read_lines
from tureen.metrics.scores import bleu
from tureen.translation.conversation import Turn
from tureen.translation.engine import Engine, Hypothesis, Request
from tureen.translation.loading import load_engine
from tureen.translation.results import LOW_CONFIDENCE
from tureen.translation.settings import Settings

BAD_CHRF = 40  # a turn that scores less against its reference counts as badly translated
MARKED = re.compile(r"\[F\](.*?)\[/F\]")
OTHER = {"en": "de", "de": "en"}


class Example(NamedTuple):
    dialogue: str
    speaker: str
    language: str
    text: str
    reference: str


def bcontrast(path: Path) -> list[Example]:
    languages = {"agent": "en", "customer": "de"}
    return [
        Example(key, turn["speaker"], languages[turn["speaker"]], turn["source"], turn["target"])
        for key, turns in json.loads(path.read_bytes()).items()
        for turn in turns
    ]


def wmt22(path: Path) -> list[Example]:
    columns = ("doc_id", "translation_direction", "source_language", "source_segment", "pe_segment")
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        return [Example(*(row[name] for name in columns)) for row in csv.DictReader(file)]


def dev_sets(data: Path) -> dict[str, list[Example]]:
    return {
        "BConTrasT dev": bcontrast(data / "chat/bcontrast/dev.json"),
        "WMT22 chat dev": wmt22(data / "chat/wmt22/dev-bilingual.en_de.csv.gz"),
    }


def by_direction(data: Path) -> Iterator[tuple[str, str, list[Example]]]:
    for name, examples in dev_sets(data).items():
        for source, target in OTHER.items():
            chosen = [example for example in examples if example.language == source]
            yield f"{name} {source}->{target}", source, chosen


class Copying:
    """An engine whose translation is its source, so that only the text handling takes time."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._engine, name)
        setattr(self, name, value)
        return value

    def translate(self, requests: Sequence[Request], *, explain: bool = False) -> list[Hypothesis]:
        return [Hypothesis(text=request.text, logprobs=(0.0,)) for request in requests]

    def alternatives(self, request: Request, count: int) -> list[Hypothesis]:
        return []


def seconds(job: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    job(*arguments)
    return time.process_time() - start


def routing(engine: Engine, data: Path) -> None:
    """Turns that go the right way when speakers are named but their languages are not."""
    translator = Translator(Copying(engine))
    test = bcontrast(data / "chat/bcontrast/test1_corpus.json")
    for name, examples in (dev_sets(data) | {"BConTrasT test": test}).items():
        found: dict[str, list[str]] = {"each turn alone": [], "live": [], "from a file": []}
        for _, dialogue in groupby(examples, key=lambda example: example.dialogue):
            turns = [Turn(example.speaker, example.text) for example in dialogue]
            live, recorded = Conversation(translator), Conversation(translator)
            for turn in turns:
                found["each turn alone"].append(translator.detect(turn.text).language)
                found["live"].append(live.say(turn.speaker, turn.text, strict=False).source)
            found["from a file"] += [r.source for r in recorded.say_all(turns, strict=False)]
        wanted = np.array([example.language for example in examples])
        shares = (f"{way} {np.mean(wanted == codes):.2%}" for way, codes in found.items())
        print(f"{name}, {len(examples)} turns:", ", ".join(shares))


def foreign(engine: Engine, data: Path) -> None:
    """Romanian sentences that are reported as not covered, and chat turns that wrongly are."""
    translator = Translator(engine)
    pairs = read_lines(data / "parallel/en-ro/tatoeba-challenge.tsv.gz")
    sets = {name: [example.text for example in found] for name, found in dev_sets(data).items()}
    for name, texts in (sets | {"Tatoeba, Romanian": [p.split("\t")[1] for p in pairs]}).items():
        reported = sum(translator.detect(text).language not in OTHER for text in texts)
        print(f"{name}: {reported} of {len(texts)} reported")


def formality(engine: Engine, data: Path) -> None:
    """Of the outputs that hold a marked phrase, those that hold only the kind asked for."""
    rows = [line.split("\t") for line in read_lines(data / "formality/cocoa-mt-test.tsv")]

    def holds(output: str, reference: str) -> bool:
        words = set(re.findall(r"\w+", output))
        return any(set(re.findall(r"\w+", mark)) <= words for mark in MARKED.findall(reference))

    for asked, column in (("formal", 1), ("informal", 2)):
        results = Translator(engine, formality=asked).translate_batch([r[0] for r in rows], "en")
        found = [
            (holds(result.text, row[column]), holds(result.text, row[3 - column]))
            for result, row in zip(results, rows, strict=True)
        ]
        right, marked = found.count((True, False)), sum(map(any, found))
        print(f"{asked}: {right} of {marked} marked outputs, {right / marked:.1%}")


def quality(engine: Engine, data: Path) -> None:
    """BLEU with and without message handling, and how well confidence ranks bad translations."""
    translator, metric = Translator(engine), CHRF()
    for name, source, examples in by_direction(data):
        texts, references = [e.text for e in examples], [e.reference for e in examples]
        bare = engine.translate(
            [Request(text=t, source=source, target=OTHER[source]) for t in texts]
        )
        results = translator.translate_batch(texts, source)
        scores = [
            metric.sentence_score(result.text, [reference]).score
            for result, reference in zip(results, references, strict=True)
        ]
        is_bad = np.array(scores) < BAD_CHRF
        confidence = np.array([result.confidence for result in results])
        ordered = np.sign(confidence[~is_bad, None] - confidence[is_bad])
        is_low = confidence < LOW_CONFIDENCE
        print(
            f"{name}: BLEU bare {bleu([found.text for found in bare], references):.1f}, "
            f"handled {bleu([result.text for result in results], references):.1f}; "
            f"bad {is_bad.mean():.0%}, AUC {(ordered.mean() + 1) / 2:.2f}, "
            f"low {is_low.mean():.0%}, bad among low {is_bad[is_low].mean():.0%}, "
            f"low among bad {is_low[is_bad].mean():.0%}"
        )


def overhead(engine: Engine, data: Path) -> None:
    """The processor time that a turn takes outside the model."""
    translator = Translator(Copying(engine))
    examples = dev_sets(data)["BConTrasT dev"]
    for name, work in {
        "language given": lambda example: translator.translate(example.text, example.language),
        "language detected": lambda example: translator.translate(example.text, strict=False),
    }.items():
        times = [1e3 * min(seconds(work, example) for _ in range(3)) for example in examples]
        print(f"{name}: median {statistics.median(times):.3f} ms, mean {np.mean(times):.3f} ms")


def main() -> None:
    parts = {part.__name__: part for part in (routing, foreign, formality, quality, overhead)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--model", help="default: the bundled model")
    parser.add_argument("--decoder", help="default: the model's own")
    arguments = parser.parse_args()
    engine = load_engine(arguments.model, Settings(decoder=arguments.decoder))
    for name in arguments.only:
        print(f"\n{name}: {parts[name].__doc__}", flush=True)
        parts[name](engine, arguments.data)


if __name__ == "__main__":
    main()
