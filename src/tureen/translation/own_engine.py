"""A model folder behind the `Engine` protocol."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np

from tureen.decoding.decoders import DRAFTING, Decoded, Decoder
from tureen.decoding.ensemble import Ensemble
from tureen.decoding.fusion import Candidate
from tureen.decoding.protocols import Backend, Source
from tureen.decoding.shortlist import Shortlists
from tureen.errors import InputError, ModelError, require_extra
from tureen.formats.decoding import Decoding
from tureen.formats.model_folder import ModelFolder
from tureen.text.subwords import UNKNOWN, Subwords, tag_piece
from tureen.text.trigrams import Trigrams
from tureen.translation.checks import wrong_pronouns
from tureen.translation.engine import Hypothesis, Request
from tureen.translation.settings import Settings

T = TypeVar("T")

_FRAME = 2  # the tag and the end marker


class OwnEngine:
    def __init__(self, path: Path, settings: Settings) -> None:
        folder = ModelFolder(path)
        config = folder.config
        self.right_to_left = config.right_to_left
        self._subwords = subwords = Subwords(folder.subwords(), right_to_left=self.right_to_left)
        for language in config.languages:
            if subwords.id_of(tag_piece(language)) == UNKNOWN:
                raise ModelError(f"{path}: damaged: its subwords have no tag for {language!r}")
        self._threads = settings.threads
        self.directions = config.ways
        others = _others(folder, settings)
        self.context_turns = max(
            each.config.context_turns * each.config.architecture.reads_turns
            for each in (folder, *others)
        )
        self.sentinels = subwords.sentinels
        self.max_subwords = config.max_subwords - _FRAME
        lexicon = folder.arrays("lexicon") if folder.has("lexicon") else None
        self._shortlists = {
            language: Shortlists(lexicon, language, len(subwords)) for language in config.languages
        }
        self._frequencies = {
            language: lexicon[f"{language}.frequency"].astype(np.float32)
            for language in config.languages
            if lexicon
        }
        self._trigrams = {
            language: Trigrams(lexicon, language)
            for language in config.languages
            if lexicon and f"{language}.gains" in lexicon
        }
        decoding = _decoding(folder, settings)
        members = [_backend(each, settings) for each in (folder, *others)]
        scorer = decoding.scorer or ("rescorer" if config.architecture.rescorer else "decoder")
        self._decoder = Decoder(
            settings=decoding,
            backend=Ensemble(members, first_scores=not settings.scorer) if others else members[0],
            scorer="decoder" if settings.scorer else scorer,
            fills=config.architecture.fills,
            starts_word=cache(subwords.starts_word),
            is_digit=cache(subwords.has_digit),
        )

    def count_subwords(self, text: str) -> int:
        return len(self._subwords.encode(text))

    def subwords_of(self, text: str) -> list[str]:
        return list(map(self._subwords.piece, self._subwords.encode(text)))

    def can_spell(self, text: str) -> bool:
        tokens = self._subwords.encode(text)
        spelled = self._subwords.decode(tokens)
        return (
            UNKNOWN not in tokens and spelled.split() == unicodedata.normalize("NFC", text).split()
        )

    def language_scores(self, text: str) -> dict[str, float]:
        tokens = self._subwords.encode(text)
        return {name: float(table.take(tokens).sum()) for name, table in self._frequencies.items()}

    def translate(self, requests: Sequence[Request], *, explain: bool = False) -> list[Hypothesis]:
        return [
            self._hypothesis(decoded.translations[0], decoded, explain)
            for decoded in self.decode(requests)
        ]

    def alternatives(self, request: Request, count: int) -> list[Hypothesis]:
        settings = replace(self._decoder.settings, decoder="beam", candidates=max(count, 2))
        avoided = [self._subwords.id_of(f"▁{word}") for word in wrong_pronouns(request)]
        source = replace(self._source(request), avoided=avoided)
        (decoded,) = replace(self._decoder, settings=settings).decode([source])
        return [self._hypothesis(found, decoded, False) for found in decoded.translations[:count]]

    def ranked(self, requests: Sequence[Request]) -> list[list[Hypothesis]]:
        """All that its decoder finds for each request, the best first."""
        return [
            [self._hypothesis(found, decoded, False) for found in decoded.translations]
            for decoded in self.decode(requests)
        ]

    def decode(self, requests: Sequence[Request]) -> list[Decoded]:
        """What `translate` finds, in tokens and with an account of the search."""
        return self._in_groups(
            lambda group: self._decoder.decode([self._source(requests[n]) for n in group]), requests
        )

    def score(
        self, requests: Sequence[Request], translations: Sequence[str]
    ) -> list[tuple[float, ...]]:
        """The decoder's log-probability of each subword of given translations, and of the end."""

        def score_group(group: list[int]) -> list[tuple[float, ...]]:
            targets = [self._subwords.encode_target(translations[n]) for n in group]
            sources = [self._source(requests[n]) for n in group]
            return list(map(self._logprobs, self._decoder.score(sources, targets)))

        return self._in_groups(score_group, requests)

    def _in_groups(
        self, work: Callable[[list[int]], list[T]], requests: Sequence[Request]
    ) -> list[T]:
        """The results, in order, of some work on a group of request numbers for each thread."""
        if len(requests) == 1:
            return work([0])
        order = sorted(range(len(requests)), key=lambda n: -len(requests[n].text))
        groups = [order[thread :: self._threads] for thread in range(self._threads)]
        if self._threads == 1:
            parts = list(map(work, groups))
        else:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(self._threads) as pool:
                parts = list(pool.map(work, groups))
        results = dict(zip(chain(*groups), chain(*parts), strict=True))
        return [results[n] for n in range(len(requests))]

    def _source(self, request: Request) -> Source:
        informal = request.formality == "informal"
        tokens = self._subwords.encode_source(request.text, request.target, informal=informal)
        shortlist = self._shortlists[request.target].for_source(tokens)
        earlier: Sequence[int] = ()
        if self.context_turns:
            earlier = self._subwords.encode_context(" ".join(request.context), self.max_subwords)
        return Source(tokens, shortlist, earlier, trigrams=self._trigrams.get(request.target))

    def _hypothesis(self, found: Candidate[int], decoded: Decoded, explain: bool) -> Hypothesis:
        return Hypothesis(
            text=self._text(found),
            logprobs=self._logprobs(found),
            finished=decoded.finished,
            candidates=tuple(map(self._text, decoded.drafts)) if explain else (),
        )

    def _logprobs(self, candidate: Candidate[int]) -> tuple[float, ...]:
        """In reading order, and then the ending's."""
        return (*candidate.logprobs[:: -1 if self.right_to_left else 1], candidate.eos_logprob)

    def _text(self, candidate: Candidate[int]) -> str:
        return " ".join(self._subwords.decode_target(candidate.tokens).split())


def _decoding(folder: ModelFolder, settings: Settings) -> Decoding:
    # The config checks that the model has what the settings name.
    own = replace(folder.config, decoding=settings.decoding or folder.config.decoding).decoding
    decoding = replace(
        own,
        decoder=settings.decoder or own.decoder,
        candidates=settings.candidates or own.candidates,
        margin=own.margin if settings.margin is None else settings.margin,
    )
    if decoding.decoder in DRAFTING and not folder.config.architecture.drafter:
        raise InputError(
            f"{folder.path}: has no drafter, so its decoder is greedy or beam, "
            f"not {decoding.decoder}"
        )
    return decoding


def _others(folder: ModelFolder, settings: Settings) -> list[ModelFolder]:
    members = [ModelFolder(path) for path in (settings.scorer, *settings.ensemble) if path]
    for member in members:
        if member.subwords() != folder.subwords():
            raise InputError(f"{member.path}: has other subwords than {folder.path}")
        if member.config.right_to_left != folder.config.right_to_left:
            raise InputError(f"{member.path}: writes in the other order than {folder.path}")
        if not {*folder.config.ways} <= {*member.config.ways}:
            raise InputError(f"{member.path}: lacks a direction that {folder.path} has")
    return members


def _backend(folder: ModelFolder, settings: Settings) -> Backend:
    if settings.backend == "torch":
        require_extra("train", "torch")
        from tureen.nn.backend import TorchBackend
        from tureen.nn.model import Model

        return TorchBackend(Model.load(folder.path, settings.device).network)
    from tureen.runtime.backend import OnnxBackend

    return OnnxBackend(folder, settings.device)
