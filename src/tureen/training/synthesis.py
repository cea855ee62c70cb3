"""Translates sentences into training pairs, in this process or on a worker."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from random import Random

import torch

from tureen.corpus.address import LANGUAGES_WITH_ADDRESS, speaks_to_reader
from tureen.corpus.preparation import is_sound
from tureen.corpus.threads import one_thread
from tureen.formats.model_folder import ModelFolder
from tureen.formats.pairs import Pair
from tureen.nn.bulk import translate_all
from tureen.nn.model import Model
from tureen.text.subwords import UNKNOWN


@dataclass(frozen=True, kw_only=True)
class Synthesizer:
    model: Path  # which every worker must be able to read
    device: str
    source: str
    target: str
    informal: float  # the share of sentences that address the reader to translate with du
    sample: bool
    prompt: str = ""  # stands in place of the tag

    def __call__(self, shard: tuple[str, list[str]]) -> list[Pair]:
        """The sound pairs for a seed and some sentences."""
        seed, texts = shard
        random = Random(seed)
        model = _loaded(self.model, self.device, str(ModelFolder(self.model).config.checksums))
        share = self.informal if self.target in LANGUAGES_WITH_ADDRESS else 0
        kept, sources = [], []
        for text in texts:
            informal = random.random() < share and speaks_to_reader(text)
            source = model.subwords.encode_source(text, self.target, informal=informal)
            if self.prompt:
                source[:1] = model.subwords.encode(self.prompt)
            if len(source) <= model.config.max_subwords and UNKNOWN not in source:
                kept.append(text)
                sources.append(source)
        draws = torch.Generator(model.network.device).manual_seed(random.getrandbits(63))
        with one_thread():
            outputs = translate_all(model.network, sources, draws=draws if self.sample else None)
        translations = (model.subwords.decode_target(output or []) for output in outputs)
        pairs = (
            Pair(self.source, self.target, text, " ".join(translation.split()))
            for text, translation in zip(kept, translations, strict=True)
        )
        return list(filter(is_sound, pairs))


@lru_cache(maxsize=1)
def _loaded(path: Path, device: str, _checksums: str) -> Model:
    """The checksums tell a long-lived worker when the folder has been trained anew."""
    return Model.load(path, device)
