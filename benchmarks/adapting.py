"""What `tureen adapt` gains on a team's later chats, and what it loses elsewhere.

    python benchmarks/adapting.py DATA [FLAGS OF ADAPT...]

DATA holds chat/wmt24 and chat/bcontrast. WMT24 chat train is for non-commercial use, so the adapted
model is thrown away.
"""

import csv
import sys
import tempfile
from pathlib import Path

from tureen.cli.main import main as tureen
from tureen.formats.corpora import read_corpus
from tureen.formats.model_folder import BUNDLED
from tureen.recipes.evaluation import score_model

LANGUAGES = ("en", "de")
PAIRS, LATER = 1000, 2000


def main(data: Path, flags: list[str]) -> None:
    turns = list(read_corpus(data / "chat/wmt24/train.en-de.csv.gz", LANGUAGES))
    ours = turns[:PAIRS]
    seen = {turn.source for turn in ours}
    later = turns[PAIRS + 100 : PAIRS + LATER]  # the gap skips the rest of the last chat
    other = data / "chat/bcontrast/test1_corpus-with_gold_references.json"
    sets = {
        "later chats, unseen turns": [turn for turn in later if turn.source not in seen],
        "BConTrasT test": list(read_corpus(other, LANGUAGES)),
    }
    with tempfile.TemporaryDirectory() as temporary:
        log, model = Path(temporary, "log.csv"), Path(temporary, "model")
        with log.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(("source_language", "target_language", "source", "reference"))
            writer.writerows(turn[:4] for turn in ours)
        if status := tureen(
            ["adapt", str(log), "--from", "en", "--to", "de", "-o", str(model), *flags]
        ):
            sys.exit(status)
        for name, pairs in sets.items():
            scores = (score_model(m, name, pairs, 2) for m in (BUNDLED, model))
            for before, after in zip(*scores, strict=True):
                print(f"{name}, {before['direction']}: {before['bleu']} -> {after['bleu']}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
