"""Scores a model while it trains: on standard error, in the run's curve and for TensorBoard."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from tureen.formats.pairs import Pair, by_direction
from tureen.metrics.scores import bleu
from tureen.nn.bulk import translate_all
from tureen.nn.model import Model
from tureen.training.checkpoints import Point, Progress


def evaluate(
    model: Model,
    losses: Mapping[str, list[Tensor]],
    dev: Mapping[str, Sequence[Pair]],
    progress: Progress,
    folder: Path,
) -> None:
    """Add a point to the curve for each stack that has losses."""
    with SummaryWriter(str(folder / "logs")) as board:
        for stack, values in losses.items():
            loss = round(float(torch.stack(values).mean()), 4)
            scores = {
                f"{name} {source}-{target}": _bleu(model, stack, group)
                for name, pairs in dev.items()
                for (source, target), group in by_direction(pairs).items()
            }
            point = Point(
                step=progress.step, tokens=progress.tokens, stack=stack, loss=loss, bleu=scores
            )
            progress.curve.append(point)
            for name, value in {"loss": loss, **scores}.items():
                board.add_scalar(f"{stack}/{name}", value, progress.step)
            shown = "".join(f", {name} {score}" for name, score in scores.items())
            tqdm.write(f"step {progress.step}, {stack}: loss {loss}{shown}", file=sys.stderr)


def _bleu(model: Model, stack: str, pairs: Sequence[Pair]) -> float:
    language = pairs[0].target_language
    sources = [model.subwords.encode_source(pair.source, language) for pair in pairs]
    limit = model.config.max_subwords
    contexts = [model.subwords.encode_context(pair.source_context, limit) for pair in pairs]
    outputs = translate_all(model.network, sources, stack, contexts=contexts)
    texts = [model.subwords.decode_target(output or []) for output in outputs]
    return round(bleu(texts, [pair.target for pair in pairs], language=language), 2)
