"""Greedy search and sampling for whole corpora.

Training data is made by the million sentences, so this never leaves the device between steps.
It gives what `greedy` and one pass of the drafter give without a shortlist.
"""

from collections.abc import Iterator
from itertools import groupby

import torch
import torch.nn.functional as F
from torch import Tensor

from tureen.decoding.protocols import length_limit
from tureen.formats.architecture import FRAMES_PER_TOKEN
from tureen.nn.layers import Encoded, KeysValues, Memory
from tureen.nn.network import Network, mixed_precision, padded
from tureen.text.subwords import END, START, UNKNOWN

_BATCH_TOKENS = {"cpu": 1024, "cuda": 40_000}  # of source text
_SAMPLED_TOKENS = 8  # a sample is drawn from the likeliest few, as the long tail is nonsense


@torch.inference_mode()
def translate_all(
    network: Network,
    sources: list[list[int]],
    stack: str = "decoder",
    *,
    contexts: list[list[int]] | None = None,
    draws: torch.Generator | None = None,
) -> list[list[int] | None]:
    """Each source's translation without its end marker, or None where that never came.

    With `draws` each token is sampled; without, it is the likeliest.
    """
    outputs: list[list[int] | None] = [None] * len(sources)
    for batch in _batches(sources, _BATCH_TOKENS[network.device.type]):
        source = padded([sources[index] for index in batch]).to(network.device)
        context = padded([contexts[n] for n in batch]).to(network.device) if contexts else None
        with mixed_precision(network.device):
            encoded = network.encode(source, context)
            if stack == "drafter":
                found = _drafted(network, encoded)
            else:
                found = _step_by_step(network, stack, encoded, draws)
            for index, output in zip(batch, found, strict=True):
                outputs[index] = output
    return outputs


def _batches(sources: list[list[int]], tokens: int) -> Iterator[list[int]]:
    batch: list[int] = []
    for index in sorted(range(len(sources)), key=lambda index: len(sources[index])):
        if batch and (len(batch) + 1) * len(sources[index]) > tokens:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _drafted(network: Network, encoded: Encoded) -> Iterator[list[int] | None]:
    words = network.output_layer("drafter")
    if fills := network.architecture.fills:
        last = network.lengths(encoded)[:, None] - 1
        places = torch.arange(int(last.max()) + 1, device=last.device)
        present = places < last
        shown = torch.where(present, UNKNOWN, torch.where(places == last, END, START))
        states = network.fill(encoded, shown, words)[-1]
    else:
        states = network.draft(encoded)
        present = encoded.present.repeat_interleave(FRAMES_PER_TOKEN, dim=1)
    # In parts, as the logits of every frame are large.
    paths = torch.cat([F.linear(rows, words).argmax(-1) for rows in states.split(256)])
    for path in paths.masked_fill(~present, START).tolist():
        tokens = path if fills else (token for token, _ in groupby(path))
        yield [token for token in tokens if token != START]


def _step_by_step(
    network: Network, name: str, encoded: Encoded, draws: torch.Generator | None
) -> Iterator[list[int] | None]:
    stack, device = network.stack(name), network.device
    memories = stack.read(encoded, encoded.context)
    count, length = encoded.present.shape
    output_layer = network.output_layer(name).to(encoded.states.dtype)
    limit = length_limit(length)
    bias, places = stack.sequence_bias(limit), torch.arange(limit, device=device)
    outputs = torch.full((count, limit), START, device=device)
    rows = torch.arange(count, device=device)  # the sentences still in the batch
    tokens = torch.full_like(rows, START)
    going = torch.ones_like(rows, dtype=torch.bool)
    cache: list[KeysValues] = []
    for step in range(limit):
        step_bias = bias[:, :, step : step + 1, : step + 1].contiguous()
        states = stack(network.embedding(tokens[:, None]), step_bias, memories, cache, places[step])
        logits = F.linear(states[:, 0], output_layer)
        logits[:, START] = logits[:, UNKNOWN] = -torch.inf
        tokens = _sampled(logits, draws) if draws else logits.argmax(-1)
        outputs[rows, step] = tokens
        going &= tokens != END
        if (left := int(going.sum())) == 0:
            break
        if left < 0.75 * len(rows):  # copying the cache only pays when many have ended
            keep = going.nonzero()[:, 0]
            rows, tokens, going = rows[keep], tokens[keep], going[keep]
            cache = _select(cache, keep)
            memories = {
                k: Memory(_select(m.layers, keep), m.bias[keep]) for k, m in memories.items()
            }
    for output in outputs[:, : step + 1].tolist():
        yield output[: output.index(END)] if END in output else None


def _sampled(logits: Tensor, draws: torch.Generator) -> Tensor:
    best, tokens = logits.topk(_SAMPLED_TOKENS)
    return tokens.gather(1, torch.multinomial(best.float().softmax(-1), 1, generator=draws))[:, 0]


def _select(layers: list[KeysValues], rows: Tensor) -> list[KeysValues]:
    return [(keys[rows], values[rows]) for keys, values in layers]
