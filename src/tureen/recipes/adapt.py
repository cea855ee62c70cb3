"""Fine-tunes a model folder on a team's pairs, and writes a new one that is ready to run."""

import hashlib
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import torch

from tureen.corpus.preparation import is_sound, sentences_of
from tureen.corpus.reading import read_pairs
from tureen.errors import InputError, LanguageError
from tureen.formats.model_folder import CARD, ModelFolder, require_room
from tureen.formats.pairs import Pair
from tureen.formats.schema import require_positive, require_share
from tureen.nn.model import Model
from tureen.recipes.build import choose_device
from tureen.recipes.evaluation import Scores, score_model
from tureen.training.averaging import blend
from tureen.training.batches import Share
from tureen.training.export import export
from tureen.training.loop import train
from tureen.training.schedule import Schedule

MIN_PAIRS = 20

_DEV_SHARE, _MAX_DEV = 0.1, 300
_MAX_EPOCHS = 12  # more would only learn a small corpus by heart
_REVERSED_SHARE = 0.15  # so that the team's terms work in the other direction too
_BATCH_TOKENS = {"cpu": 400, "cuda": 2000}
_RATE, _DRAFTER_RATE = 0.0015, 0.002


@dataclass(frozen=True, kw_only=True)
class Adaptation:
    pairs: Path
    languages: tuple[str, str]  # of the file's source and target
    start: Path
    minutes: float
    keep: float  # the starting weights' share in the result, which guards against forgetting
    device: str | None = None

    def __post_init__(self) -> None:
        require_positive(self, "minutes")
        require_share(self, "keep")


def adapt(job: Adaptation, output: Path) -> list[tuple[Scores, Scores]]:
    """Returns each direction's scores on held-out pairs, before and after."""
    start, device = ModelFolder(job.start), choose_device(job.device)
    if job.languages not in start.config.ways:
        covered = " and ".join(map("-".join, start.config.ways))
        raise LanguageError(f"the model translates {covered}, not {'-'.join(job.languages)}")
    require_room(output)
    if output.resolve() == job.start.resolve():
        raise InputError(f"{output}: is the starting model; choose another folder")
    ways, found = start.config.ways, read_pairs([job.pairs], job.languages)
    pairs, dev = _split(job.pairs, [p if p[:2] in ways else p.reversed() for p in found])
    print(f"training on {len(pairs):,} sentences, holding out {len(dev)} pairs", file=sys.stderr)

    work = output.with_name(f".{output.name}.unfinished")  # where a killed run goes on from
    run = work / hashlib.sha256(repr((job, start.config, pairs)).encode()).hexdigest()[:16]
    run.mkdir(parents=True, exist_ok=True)
    model = Model.load(job.start, device)
    shares = [Share(pairs, 1 - _REVERSED_SHARE, both_ways=False)]
    if job.languages[::-1] in ways:
        shares.append(Share([p.reversed() for p in pairs], _REVERSED_SHARE, both_ways=False))
    train(model, shares, _schedule(model, pairs, job.minutes, device), {}, run)
    blend(model.network, Model.load(job.start, device).network, job.keep)
    export(model, [pairs], output, _card(job, len(pairs)), earlier=start)
    shutil.rmtree(work)

    before, after = (
        score_model(path, "held out", dev, torch.get_num_threads()) for path in (job.start, output)
    )
    return list(zip(before, after, strict=True))


def _split(path: Path, pairs: Sequence[Pair]) -> tuple[list[Pair], list[Pair]]:
    """Sentences to train on, and whole pairs for dev whose sources training does not have."""
    sources = list(dict.fromkeys(pair.source for pair in pairs))
    if len(sources) < MIN_PAIRS:
        raise InputError(f"{path}: has {len(sources)} different pairs; adapting needs {MIN_PAIRS}")
    held = set(Random(0).sample(sources, min(_MAX_DEV, round(_DEV_SHARE * len(sources)))))
    dev = list({pair.source: pair for pair in pairs if pair.source in held}.values())
    parts = (part for pair in pairs if pair.source not in held for part in sentences_of(pair))
    sound = [part for part in dict.fromkeys(parts) if part.source not in held and is_sound(part)]
    if len(sound) < MIN_PAIRS / 2:
        raise InputError(f"{path}: in nearly all pairs the two sides' lengths or numbers disagree")
    return sound, dev


def _schedule(model: Model, pairs: Sequence[Pair], minutes: float, device: str) -> Schedule:
    tokens = sum(len(model.subwords.encode(pair.target)) + 1 for pair in pairs)
    batch_tokens = min(_BATCH_TOKENS[device], tokens // 2)
    return Schedule(
        rates={
            name: _DRAFTER_RATE if name == "drafter" else _RATE
            for name in model.network.architecture.stacks
            if name != "context"  # the pairs bring none to learn from
        },
        steps=_MAX_EPOCHS * tokens // batch_tokens,
        minutes=minutes,
        optimizer="adam",
        loss_weights={"decoder": 2.0},
        batch_tokens=batch_tokens,
        warmup=0.05,
        glancing=0,
        checkpoint_minutes=1,
    )


def _card(job: Adaptation, sentences: int) -> str:
    card = (
        f"# Adapted model\n\nFine-tuned with `tureen adapt` on {sentences:,} sentences of "
        f"`{job.pairs.name}`. It can repeat them, so guard it as you do that file.\n"
    )
    if (original := job.start / CARD).is_file():
        card += "\nThe starting model's card follows. Its licence and credits still apply; its "
        card += f"scores do not.\n\n{original.read_text('utf-8')}"
    return card
