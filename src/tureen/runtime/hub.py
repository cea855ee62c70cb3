"""Runs a converted Marian, T5, mBART or NLLB model with CTranslate2's own search."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tureen.errors import ModelError, require_extra
from tureen.text.languages import language_code

_END = "</s>"
_MAX_OUTPUT = 200  # subwords; the same for every batch, so that neighbours change nothing
_BATCH_SUBWORDS = 1024
_OPUS_NAME = re.compile(r"opus-mt-(?:tc-(?:big|base)-)?([a-z]{2,3})-([a-z]{2,3})\b")


class Frame(NamedTuple):
    """How a model is told a direction."""

    prompt: str = ""  # text before the source
    before: tuple[str, ...] = ()  # tokens around the source
    after: tuple[str, ...] = (_END,)
    start: tuple[str, ...] = ()  # tokens that begin the output


class Output(NamedTuple):
    text: str
    length: int
    mean_logprob: float
    finished: bool


class HubModel:
    """`folder` comes from `hub_conversion.converted`. Several threads may call it at once."""

    def __init__(self, folder: Path, *, threads: int = 1, device: str = "cpu") -> None:
        require_extra("hub", "ctranslate2", "tokenizers")
        import ctranslate2

        if device == "cuda" and not ctranslate2.get_cuda_device_count():
            raise ModelError("CTranslate2 finds no CUDA device; use --device cpu")
        try:
            about = json.loads((folder / "checkpoint.json").read_bytes())
            is_marian = about["config"]["model_type"] == "marian"
            self._subwords = _MarianSubwords(folder) if is_marian else _Subwords(folder)
            self._model = ctranslate2.Translator(
                str(folder), device=device, inter_threads=threads, intra_threads=1
            )
        except Exception as error:  # the tokenizers library raises nothing narrower
            raise ModelError(f"{folder}: damaged; delete it to convert the model again") from error
        self.frames = _frames(about)
        if not self.frames:
            raise ModelError(
                f"{about['name']}: cannot tell its languages; it needs source_lang and target_lang "
                "in tokenizer_config.json (Marian), translation tasks in config.json (T5) "
                "or language tokens (mBART, NLLB)"
            )
        self._silent = {_END, *about["language_tokens"]}
        positions = about["config"].get("max_position_embeddings") or 512
        self._max_output = min(_MAX_OUTPUT, positions - 2)
        self.max_subwords = self._max_output // 2

    def encode(self, text: str) -> list[str]:
        return self._subwords.encode(text)

    def can_spell(self, text: str) -> bool:
        return self._subwords.round_trip(text) == text

    def translate(
        self, texts: Sequence[str], frames: Sequence[Frame], beam: int, count: int = 1
    ) -> list[list[Output]]:
        """The best `count` outputs for each text."""
        sources = [
            [*frame.before, *self.encode(frame.prompt + text), *frame.after]
            for text, frame in zip(texts, frames, strict=True)
        ]
        results = self._model.translate_batch(
            sources,
            target_prefix=[list(frame.start) for frame in frames] if frames[0].start else None,
            beam_size=max(beam, count),
            num_hypotheses=count,
            max_batch_size=_BATCH_SUBWORDS,
            batch_type="tokens",
            max_decoding_length=self._max_output,
            disable_unk=True,
            return_scores=True,
            return_end_token=True,
        )
        return [
            [
                self._output(tokens, score)
                for tokens, score in zip(result.hypotheses, result.scores, strict=True)
            ]
            for result in results
        ]

    def _output(self, tokens: list[str], score: float) -> Output:
        finished = tokens[-1:] == [_END]
        text = self._subwords.decode([token for token in tokens if token not in self._silent])
        return Output(text, len(tokens), score, finished)


class _Subwords:
    def __init__(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer: Any = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def _ids(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def encode(self, text: str) -> list[str]:
        return list(map(self._tokenizer.id_to_token, self._ids(text)))

    def decode(self, tokens: list[str]) -> str:
        ids = (self._tokenizer.token_to_id(token) for token in tokens)
        return self._tokenizer.decode([known for known in ids if known is not None])

    def round_trip(self, text: str) -> str:
        return self._tokenizer.decode(self._ids(text))


class _MarianSubwords:
    def __init__(self, folder: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        self._source = SentencePieceProcessor(model_file=str(folder / "source.spm"))

    def encode(self, text: str) -> list[str]:
        return self._source.encode(text, out_type=str)

    def decode(self, tokens: list[str]) -> str:
        return "".join(tokens).replace("▁", " ").strip()

    def round_trip(self, text: str) -> str:
        return self._source.decode(self._source.encode(text))


def _frames(about: dict[str, Any]) -> dict[tuple[str, str], Frame]:
    """The frame of each direction that a checkpoint has."""
    config = about["config"]
    tokens: dict[str, str] = {}
    for token in about["language_tokens"]:
        tokens.setdefault(language_code(token.strip("<>")), token)

    if config["model_type"] == "t5":
        return {
            (task[1], task[2]): Frame(prompt=settings["prefix"])
            for name, settings in (config.get("task_specific_params") or {}).items()
            if (task := re.fullmatch(r"translation_(\w+)_to_(\w+)", name)) and "prefix" in settings
        }
    if config["model_type"] == "marian":
        named = _OPUS_NAME.search(about["name"])
        source = about["source_lang"] or (named and named[1])
        target = about["target_lang"] or (named and named[2])
        if not source or not (target or tokens):
            return {}
        targets = {code: Frame(before=(token,)) for code, token in tokens.items()}
        return {
            (language_code(code), into): frame
            for code in source.split("+")
            for into, frame in (targets or {language_code(str(target)): Frame()}).items()
            if language_code(code) != into
        }
    language_comes_last = about["tokenizer"].removesuffix("Fast") == "MBartTokenizer"  # mBART-25
    return {
        (source, target): Frame(after=(_END, ours), start=(theirs,))
        if language_comes_last
        else Frame(before=(ours,), start=(theirs,))
        for source, ours in tokens.items()
        for target, theirs in tokens.items()
        if source != target
    }
