"""Starts a model from a T5 checkpoint, with the vocabulary trimmed to the languages in hand."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2

from tureen.corpus.address import LANGUAGES_WITH_ADDRESS
from tureen.errors import ModelError
from tureen.formats.architecture import Architecture, StackShape
from tureen.formats.model_folder import ModelConfig
from tureen.nn.model import Model
from tureen.nn.network import Network
from tureen.text.subwords import SENTINELS, UNKNOWN, Subwords, sentinel_piece, tag_piece

_FILES = ("config.json", "model.safetensors", "spiece.model")
_T5_NAMES = {"en": "English", "de": "German", "fr": "French", "ro": "Romanian"}
_MIN_LETTER_COUNT = 10  # for a letter that T5 lacks, such as Ä, to get a piece
_ROW_MULTIPLE = 64  # matrix products are much slower on a GPU at other sizes


def from_t5(name: str, languages: Sequence[str], texts: Iterable[str] | None) -> Model:
    """`name` is a Hugging Face folder or hub id. With `texts`, only their pieces are kept."""
    folder = _fetch(name)
    settings = json.loads((folder / "config.json").read_bytes())
    if (
        settings.get("model_type") != "t5"
        or settings.get("feed_forward_proj", "relu") != "relu"
        or settings["d_kv"] * settings["num_heads"] != settings["d_model"]
    ):
        raise ModelError(f"{name}: only original T5 models (small, base, large) can be a start")
    serialized, rows = _trim((folder / "spiece.model").read_bytes(), languages, texts)
    layers, inner = settings["num_layers"], settings["d_ff"]
    architecture = Architecture(
        vocabulary=len(rows),
        width=settings["d_model"],
        heads=settings["num_heads"],
        encoder=StackShape(layers=layers, feed_forward=inner),
        decoder=StackShape(layers=settings.get("num_decoder_layers", layers), feed_forward=inner),
    )
    network = Network(architecture)
    weights = safetensors.torch.load_file(folder / "model.safetensors")
    state = {ours: weights[_t5_name(ours)] for ours in network.state_dict()}
    state["embedding.weight"] = state["embedding.weight"][torch.tensor(rows)]
    network.load_state_dict(state)
    config = ModelConfig(languages=tuple(languages), architecture=architecture)
    return Model(config, Subwords(serialized), network.eval())


def _fetch(name: str) -> Path:
    folder = Path(name)
    if not folder.is_dir():
        from huggingface_hub import snapshot_download

        try:
            folder = Path(snapshot_download(name, allow_patterns=list(_FILES)))
        except Exception as error:  # the hub client's errors have no common base
            cause = str(error).splitlines()[0]
            raise ModelError(f"{name}: not a folder, and no download: {cause}") from None
    for file in _FILES:
        if not (folder / file).is_file():
            raise ModelError(f"{name}: has no {file}")
    return folder


def _trim(
    serialized: bytes, languages: Sequence[str], texts: Iterable[str] | None
) -> tuple[bytes, list[int]]:
    """The new subword model, and for each of its pieces the T5 embedding that it starts from."""
    original = SentencePieceProcessor(model_proto=serialized)
    used = set(range(len(original) if texts is None else UNKNOWN + 1))
    missing: Counter[str] = Counter()
    for text in texts or ():
        tokens = original.encode(text)
        used.update(tokens)
        if UNKNOWN in tokens:
            missing.update(c for c in text if c.isalpha() and original.piece_to_id(c) == UNKNOWN)

    schema: Any = sentencepiece_model_pb2  # its classes are made at run time
    proto = schema.ModelProto.FromString(serialized)
    old = list(proto.pieces)
    used.update(row for row, p in enumerate(old) if len(p.piece) == 1 and p.piece.isascii())
    kinds = proto.SentencePiece
    added = [(sentinel_piece(n), kinds.USER_DEFINED, len(old) + 99 - n) for n in range(SENTINELS)]
    for language in languages:
        row = original.encode(_T5_NAMES.get(language, language))[0]
        added.append((tag_piece(language), kinds.CONTROL, row))
        if language in LANGUAGES_WITH_ADDRESS:
            # A start of its own, or a frozen embedding could never tell the two tags apart.
            row = original.encode("du")[0]
            added.append((tag_piece(language, informal=True), kinds.CONTROL, row))
    for letter, count in sorted(missing.items()):
        if count >= _MIN_LETTER_COUNT and unicodedata.name(letter, "").startswith("LATIN"):
            row = original.piece_to_id(letter.lower())
            bare = original.piece_to_id(unicodedata.normalize("NFD", letter)[0])
            added.append((letter, kinds.NORMAL, bare if row == UNKNOWN else row))
    spare = [row for row in range(len(old)) if row not in used]
    used.update(spare[: -(len(used) + len(added)) % _ROW_MULTIPLE])

    rows = sorted(used)
    rarest = min(piece.score for piece in old)
    pieces = [kinds(piece=old[r].piece, score=old[r].score, type=old[r].type) for r in rows]
    pieces += [kinds(piece=piece, score=rarest, type=kind) for piece, kind, _ in added]
    del proto.pieces[:]
    proto.pieces.extend(pieces)
    proto.trainer_spec.vocab_size = len(pieces)
    return proto.SerializeToString(), rows + [row for _, _, row in added]


def _t5_name(ours: str) -> str:
    """What a Hugging Face checkpoint calls one of our weights."""
    if ours == "embedding.weight":
        return "shared.weight"
    stack, rest = ours.split(".", 1)
    if rest == "positions":
        return f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"
    if rest == "norm.weight":
        return f"{stack}.final_layer_norm.weight"
    _, layer, block, weight, _ = rest.split(".")
    place, module = {
        "attention": (0, "SelfAttention"),
        "cross": (1, "EncDecAttention"),
        "feed_forward": (1 + (stack == "decoder"), "DenseReluDense"),
    }[block]
    if weight == "norm":
        return f"{stack}.block.{layer}.layer.{place}.layer_norm.weight"
    short = {"expand": "wi", "output": "wo"}[weight] if block == "feed_forward" else weight[0]
    return f"{stack}.block.{layer}.layer.{place}.{module}.{short}.weight"
