"""Turns a trained model into the folder that users run: int8, with a lexicon and a card."""

import dataclasses
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from tureen.corpus.noise import Noise
from tureen.errors import InputError
from tureen.formats.model_folder import ModelFolder, write_model_folder
from tureen.formats.pairs import Pair
from tureen.nn.model import Model
from tureen.training.batches import Batch, Mix, Share
from tureen.training.lexicon import COMMON_PIECES, learn_lexicon, widened
from tureen.training.quantization import quantize
from tureen.training.trigrams import learn_trigrams, target_tokens

_CALIBRATION_BATCHES = 32
_CALIBRATION_TOKENS = 500  # in each batch


def export(
    model: Model,
    corpora: Sequence[Sequence[Pair]],
    folder: Path,
    card: str,
    *,
    common_pieces: int = COMMON_PIECES,
    earlier: ModelFolder | None = None,
) -> None:
    """`earlier` is the export that `model` was tuned from. Its lexicon and int8 ranges came
    from broader text than `corpora`, so they are widened, not replaced."""
    if earlier and not earlier.has("lexicon"):
        earlier = None  # a stage's float32 model has neither
    if not all(any(pair.target for pair in corpus) for corpus in corpora):
        raise InputError("each of the corpora must have pairs")
    parts = quantize(model, _calibration(model, corpora), earlier)
    pairs = [pair for corpus in corpora for pair in corpus]
    lexicon = learn_lexicon(pairs, model.subwords, model.config.languages, common_pieces)
    known = earlier.arrays("lexicon") if earlier else {}
    parts["lexicon"] = widened(known, lexicon) if known else lexicon
    if model.network.architecture.drafter:
        for language in model.config.languages:
            sentences = target_tokens(pairs, model.subwords, language)
            parts["lexicon"] |= learn_trigrams(sentences, language, known)
    config = dataclasses.replace(model.config, architecture=model.network.architecture)
    write_model_folder(folder, config, model.subwords.serialized, parts, card)


def _calibration(model: Model, corpora: Sequence[Sequence[Pair]]) -> Iterator[Batch]:
    mix = Mix(
        shares=[Share(corpus, 1.0, both_ways=True) for corpus in corpora],
        subwords=model.subwords,
        noise=Noise(),
        batch_tokens=_CALIBRATION_TOKENS,
        max_subwords=model.config.max_subwords,
        softmax_sample=1.0,
        seed=0,
    )
    return islice(mix.batches(), _CALIBRATION_BATCHES)
