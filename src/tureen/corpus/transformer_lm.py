"""How much a sentence resembles a guide, by a small Transformer language model trained on the spot.

One model learns both the guide and a sample of the pool, and a first token tells it which it is
reading. B: batch, T: tokens, V: vocabulary
"""

from collections.abc import Sequence
from random import Random

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from tqdm import trange

from tureen.corpus.parallel import batched
from tureen.corpus.threads import one_thread
from tureen.corpus.words import Words, repeated_words
from tureen.formats.architecture import Architecture, StackShape
from tureen.nn.layers import Stack

_PADDING, _END, _OTHER, _GUIDE, _GENERAL, _FIRST_WORD = range(6)
_VOCABULARY = 4_000
_WIDTH = 96
_HEADS = 4
_SHAPE = StackShape(layers=2, feed_forward=256)
_MAX_TOKENS = 60
_BATCH = 16  # sentences of each kind in a step
_EPOCHS = 4  # over a small guide
_STEPS = range(30, 600)
_RATE = 3e-3


class _Network(nn.Module):
    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, _WIDTH)
        architecture = Architecture(
            vocabulary=vocabulary, width=_WIDTH, heads=_HEADS, encoder=_SHAPE, decoder=_SHAPE
        )
        self.stack = Stack(architecture, "decoder", alone=True)

    def forward(self, tag: int, sentences: Sequence[list[int]]) -> Tensor:
        """Each sentence's mean log-probability per token, [B]."""
        rows = [torch.tensor([tag, *sentence, _END]) for sentence in sentences]
        padded = pad_sequence(rows, batch_first=True, padding_value=_PADDING)
        inputs, targets = padded[:, :-1], padded[:, 1:]  # [B, T]
        states = self.stack(self.embedding(inputs), self.stack.sequence_bias(inputs.shape[1]))
        present = targets != _PADDING
        logits = states[present] * _WIDTH**-0.5 @ self.embedding.weight.T  # [tokens, V]
        losses = F.cross_entropy(logits, targets[present], reduction="none")
        return -torch.zeros(present.shape).masked_scatter(present, losses).sum(1) / present.sum(1)


class TransformerLikeness:
    """Log-probability per token as a sentence of the guide, less that as one of the pool."""

    def __init__(self, guide: Sequence[Words], general: Sequence[Words]) -> None:
        words = repeated_words(guide)[:_VOCABULARY]
        self._ids = {word: number for number, word in enumerate(words, _FIRST_WORD)}
        with one_thread(), torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            self._network = _Network(_FIRST_WORD + len(words))
            self._train({_GUIDE: guide, _GENERAL: general})

    def __call__(self, batch: Sequence[Words]) -> list[float]:
        scores: list[float] = []
        with one_thread(), torch.inference_mode():
            for part in batched(map(self._encoded, batch), 4 * _BATCH):
                scores += (self._network(_GUIDE, part) - self._network(_GENERAL, part)).tolist()
        return scores

    def _train(self, corpora: dict[int, Sequence[Words]]) -> None:
        steps = min(max(_EPOCHS * len(corpora[_GUIDE]) // _BATCH, _STEPS.start), _STEPS.stop)
        optimizer = torch.optim.AdamW(self._network.parameters())
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _RATE, steps, pct_start=0.1)
        random = Random(0)
        for _ in trange(steps, desc="language model", disable=None, leave=False, unit="step"):
            for tag, sentences in corpora.items():
                batch = list(map(self._encoded, random.choices(sentences, k=_BATCH)))
                (-self._network(tag, batch).mean()).backward()
            nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()

    def _encoded(self, words: Words) -> list[int]:
        return [self._ids.get(word, _OTHER) for word in words[:_MAX_TOKENS]]
