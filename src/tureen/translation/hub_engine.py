"""A Hugging Face model behind the `Engine` protocol."""

from collections.abc import Sequence
from pathlib import Path

from tureen.errors import InputError
from tureen.runtime.hub import HubModel
from tureen.runtime.hub_conversion import converted
from tureen.translation.engine import Hypothesis, Request
from tureen.translation.settings import Settings

_BEAM = 4


class HubEngine:
    """`model` is a hub id (a string) or a Hugging Face folder (a path)."""

    sentinels = 0
    context_turns = 0

    def __init__(self, model: str | Path, settings: Settings) -> None:
        if settings.decoder not in (None, "greedy", "beam"):
            raise InputError(
                f"{model}: a Hugging Face model has no drafter, so its decoder is greedy or beam, "
                f"not {settings.decoder}"
            )
        self._beam = 1 if settings.decoder == "greedy" else settings.candidates or _BEAM
        self._model = HubModel(converted(model), threads=settings.threads, device=settings.device)
        self.directions = self._model.frames.keys()
        self.max_subwords = self._model.max_subwords

    def count_subwords(self, text: str) -> int:
        return len(self._model.encode(text))

    def can_spell(self, text: str) -> bool:
        return self._model.can_spell(text)

    def language_scores(self, text: str) -> dict[str, float]:
        return {}

    def translate(self, requests: Sequence[Request], *, explain: bool = False) -> list[Hypothesis]:
        return [best for best, *_ in self._search(requests, 1)] if requests else []

    def alternatives(self, request: Request, count: int) -> list[Hypothesis]:
        return self._search([request], count)[0]

    def _search(self, requests: Sequence[Request], count: int) -> list[list[Hypothesis]]:
        texts = [request.text for request in requests]
        frames = [self._model.frames[request.source, request.target] for request in requests]
        return [
            [
                # CTranslate2 gives only the mean of the subwords' scores.
                Hypothesis(text=text, logprobs=(mean,) * length, finished=finished)
                for text, length, mean, finished in outputs
            ]
            for outputs in self._model.translate(texts, frames, self._beam, count)
        ]
