"""The decoders' back end on PyTorch: float32, a sentence at a time, and the reference for ONNX."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
import torch.nn.functional as F
from torch import Tensor

from tureen.decoding.protocols import Ids, Logprobs, Pass, Source
from tureen.nn.layers import Encoded, KeysValues, Memories
from tureen.nn.network import Network


@dataclass
class _Sentence:
    encoded: Encoded
    shortlist: Tensor
    stacks: dict[str, tuple[Memories, list[KeysValues]]] = field(default_factory=dict)


class TorchBackend:
    def __init__(self, network: Network) -> None:
        self._network = network

    @torch.inference_mode()
    def encode(self, sources: Sequence[Source]) -> list[_Sentence]:
        return list(map(self._encode, sources))

    def _encode(self, source: Source) -> _Sentence:
        context = self._tensor([source.context]) if source.context else None
        encoded = self._network.encode(self._tensor([source.tokens]), context)
        return _Sentence(encoded, self._tensor(source.shortlist))

    @torch.inference_mode()
    def draft(self, states: Sequence[_Sentence]) -> list[Logprobs]:
        return [self._logprobs("drafter", self._network.draft(s.encoded), s) for s in states]

    @torch.inference_mode()
    def length(self, state: _Sentence) -> int:
        return int(self._network.lengths(state.encoded))

    @torch.inference_mode()
    def fill(
        self, state: _Sentence, sentences: Sequence[Ids], dropout: float = 0
    ) -> list[list[Logprobs]]:
        network, results = self._network, []
        words = network.output_layer("drafter", state.shortlist)
        for seed, tokens in enumerate(sentences):
            masks = None
            if dropout:
                masks = self._tensor(network.architecture.dropout_masks(seed, len(tokens), dropout))
            layers = network.fill(state.encoded, self._tensor(tokens)[None], words, masks=masks)
            results.append([self._logprobs("drafter", each, state) for each in layers])
        return results

    @torch.inference_mode()
    def score(
        self, stack: str, states: Sequence[_Sentence], passes: Sequence[Pass]
    ) -> list[Logprobs]:
        return [self._score(stack, *sentence) for sentence in zip(states, passes, strict=True)]

    def _score(self, name: str, state: _Sentence, new: Pass) -> Logprobs:
        stack = self._network.stack(name)
        if name not in state.stacks:
            state.stacks[name] = stack.read(state.encoded, state.encoded.context), []
        inputs = self._network.embedding(self._tensor(new.tokens)[None])
        distances = self._tensor(new.distances)
        bias, places = stack.position_bias(distances), distances.amax(1)
        return self._logprobs(name, stack(inputs, bias, *state.stacks[name], places), state)

    def _logprobs(self, name: str, states: Tensor, state: _Sentence) -> Logprobs:
        logits = F.linear(states[0], self._network.output_layer(name, state.shortlist))
        return logits.log_softmax(-1).cpu().numpy()

    def _tensor(self, values: object) -> Tensor:
        return torch.tensor(values, device=self._network.device)
