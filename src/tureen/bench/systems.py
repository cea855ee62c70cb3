"""What the benchmark compares: Tureen's decoders, and CTranslate2 on the same weights."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import ctranslate2

from tureen.bench.conversion import convert, is_convertible
from tureen.bench.turns import System, Translate
from tureen.decoding.protocols import length_limit
from tureen.errors import InputError
from tureen.formats.model_folder import ModelFolder
from tureen.formats.schema import suggestion
from tureen.runtime.hub import HubModel
from tureen.runtime.hub_conversion import converted
from tureen.text.sentences import bare_sentences
from tureen.text.subwords import Subwords
from tureen.translation.translator import Translator

BASELINE = "ct2-beam"
BEAM = 5
PEER_BATCH_TOKENS = 1024


@dataclass(frozen=True)
class Ours:
    settings: dict[str, Any] = field(default_factory=dict)  # for `Translator`


@dataclass(frozen=True)
class Peer:
    stack: str
    beam: int = 1
    shortlist: bool = False


SYSTEMS: dict[str, Ours | Peer] = {
    "default": Ours(),
    "one-candidate": Ours({"candidates": 1}),
    "margin-0": Ours({"decoder": "checked", "margin": 0}),
    **{name: Ours({"decoder": name}) for name in ("single", "npd", "soups", "greedy", "beam")},
    "ct2-beam": Peer("decoder", BEAM),
    "ct2-greedy": Peer("decoder"),
    "ct2-shortlist": Peer("decoder", shortlist=True),
    "ct2-small-beam": Peer("rescorer", BEAM),
    "ct2-small-greedy": Peer("rescorer"),
    "ct2-small-shortlist": Peer("rescorer", shortlist=True),
}


class Systems:
    """Loads systems on one model folder. The peers' converted models go into `scratch`."""

    def __init__(self, folder: ModelFolder, scratch: Path) -> None:
        self.folder, self._scratch = folder, scratch

    def available(self) -> list[str]:
        stacks = self.folder.config.architecture.stacks

        def fits(name: str, system: Ours | Peer) -> bool:
            if isinstance(system, Ours):
                return "drafter" in stacks or name in ("greedy", "beam")
            if not is_convertible(self.folder.config.architecture):
                return False
            return system.stack in stacks and (self.folder.has("lexicon") or not system.shortlist)

        return [name for name, system in SYSTEMS.items() if fits(name, system)]

    def load(self, name: str, threads: int = 1) -> System:
        """`name` is one of SYSTEMS, or the hub id of a model for CTranslate2's beam search."""
        if "/" in name:
            return _hub_system(name, threads)
        if name not in (known := self.available()):
            raise InputError(f"this model has no system {name!r}{suggestion(name, known)}")
        system = SYSTEMS[name]
        if isinstance(system, Peer):
            return self._peer(name, system, threads)
        translator = Translator(self.folder.path, threads=threads, **system.settings)

        def translate(texts: Sequence[str], source: str, target: str) -> list[str]:
            return [result.text for result in translator.translate_batch(texts, source, target)]

        return System(name, translate, translator.directions)

    def peer_folder(self, stack: str, language: str) -> Path:
        if not (self._scratch / stack).exists():
            convert(self.folder, stack, self._scratch / stack)
        return self._scratch / stack / language

    def _peer(self, name: str, peer: Peer, threads: int) -> System:
        config = self.folder.config
        subwords = Subwords(self.folder.subwords(), right_to_left=config.right_to_left)
        languages = config.languages
        engines = {
            language: ctranslate2.Translator(
                str(self.peer_folder(peer.stack, language)),
                compute_type="int8",
                inter_threads=threads,
                intra_threads=1,
            )
            for language in languages
        }

        def translate(sentences: Sequence[str], source: str, target: str) -> list[str]:
            rows = [list(map(subwords.piece, subwords.encode_source(s, target))) for s in sentences]
            results = engines[target].translate_batch(
                rows,
                beam_size=peer.beam,
                use_vmap=peer.shortlist,
                max_batch_size=PEER_BATCH_TOKENS // peer.beam,
                batch_type="tokens",
                max_decoding_length=length_limit(max(map(len, rows))),
            )
            return [
                subwords.decode_target(list(map(subwords.id_of, r.hypotheses[0]))) for r in results
            ]

        return System(name, _by_sentence(translate), self.folder.config.ways)


def _hub_system(name: str, threads: int) -> System:
    model = HubModel(converted(name), threads=threads)

    def translate(sentences: Sequence[str], source: str, target: str) -> list[str]:
        frames = [model.frames[source, target]] * len(sentences)
        return [best.text for best, *_ in model.translate(sentences, frames, BEAM, 1)]

    return System(name, _by_sentence(translate), list(model.frames))


def _by_sentence(translate: Translate) -> Translate:
    """A peer gets all sentences in one batch, and pays for no other text handling."""

    def whole(texts: Sequence[str], source: str, target: str) -> list[str]:
        groups = [bare_sentences(text, source) for text in texts]
        outputs: Iterable[str] = iter(translate([s for g in groups for s in g], source, target))
        return [" ".join(islice(outputs, len(group))) for group in groups]

    return whole
