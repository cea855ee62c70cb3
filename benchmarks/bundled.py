"""The table of the bundled model's card: its BLEU in and outside chat, beside other systems'.

    python benchmarks/bundled.py DATA [THREADS]

DATA holds chat/bcontrast, chat/wmt24, news and systems/2024-chat.*.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tureen.bench.systems import Systems
from tureen.bench.turns import System, translate_all
from tureen.formats.corpora import read_corpus
from tureen.formats.files import read_lines
from tureen.formats.markdown_table import markdown_table
from tureen.formats.model_folder import BUNDLED, ModelFolder
from tureen.formats.pairs import Pair, by_direction
from tureen.metrics.scores import bleu

LANGUAGES = ("en", "de")
WAYS = (("en", "de"), ("de", "en"))

Scored = list[tuple[Pair, str]]  # each pair with its translation


def main(data: Path, threads: int) -> None:
    def read(name: str) -> list[Pair]:
        return list(read_corpus(data / name, LANGUAGES))

    with tempfile.TemporaryDirectory() as scratch:
        systems = Systems(ModelFolder(BUNDLED), Path(scratch))
        ours, stock = (systems.load(name, threads) for name in ("default", "google-t5/t5-small"))
    chats = translated(ours, read("chat/bcontrast/test1_corpus-with_gold_references.json"))
    seen = {turn.source for turn in read("chat/bcontrast/train.json")}
    support, news = read("chat/wmt24/test.en-de.with-ref.csv.gz"), read("news/newstest2014.en-de")
    news += [pair.reversed() for pair in news]
    rows = [
        ["Test set and system", "en->de", "de->en"],
        ["BConTrasT", *cells(chats)],
        ["  turns that are in train", *cells([c for c in chats if c[0].source in seen])],
        ["  the other turns", *cells([c for c in chats if c[0].source not in seen])],
        ["WMT24 chat", *cells(translated(ours, support))],
        *submissions(data),
        ["newstest2014", *cells(translated(ours, news))],
        ["  stock t5-small", *cells(translated(stock, news))],
    ]
    print(markdown_table(rows))


def translated(system: System, pairs: Sequence[Pair]) -> Scored:
    groups, outputs = by_direction(pairs), translate_all(system, pairs)
    return [both for way in outputs for both in zip(groups[way], outputs[way], strict=True)]


def cells(scored: Scored) -> list[str]:
    """Empty for a direction that the system lacks."""
    groups = [[(text, pair.target) for pair, text in scored if pair[:2] == way] for way in WAYS]
    return [f"{bleu(*zip(*group, strict=True)):.1f}" if group else "" for group in groups]


def submissions(data: Path) -> list[list[str]]:
    baseline, best = ["  the task's baseline"], ["  its best system"]
    for way in WAYS:
        folder = data / "systems" / f"2024-chat.{'-'.join(way)}"
        references = list(read_lines(folder / "ref.A.txt"))
        scores = {p.stem: bleu(list(read_lines(p)), references) for p in folder.glob("outputs/*")}
        winner = max(scores, key=scores.__getitem__)
        baseline.append(f"{scores['baseline']:.1f}")
        best.append(f"{scores[winner]:.1f} ({winner})")
    return [baseline, best]


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 2)
