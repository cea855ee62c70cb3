"""A pretrained model's subwords and embeddings, in our order and trimmed to the languages."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from string import ascii_lowercase, punctuation
from typing import Any

import torch
from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2
from torch import Tensor

from tureen.corpus.address import LANGUAGES_WITH_ADDRESS
from tureen.text.subwords import END, SENTINELS, START, UNKNOWN, sentinel_piece, tag_piece

_SCHEMA: Any = sentencepiece_model_pb2  # its classes are made at run time
_Piece = _SCHEMA.ModelProto.SentencePiece
_NAMES = {"en": "English", "de": "German", "fr": "French", "ro": "Romanian"}
_MIN_LETTER_COUNT = 10  # for a letter that the model lacks, such as T5's Ä, to get a piece
_LETTER_NOISE = 0.05  # tells new letters apart that begin alike, such as ã and ā
_ROW_MULTIPLE = 64  # matrix products are much slower on a GPU at other sizes


@dataclass(frozen=True)
class Vocabulary:
    """Its first pieces are START, END and UNKNOWN."""

    serialized: bytes  # a SentencePiece model
    table: Tensor  # a row for each piece, and then one for each sentinel


def of_t5(serialized: bytes, table: Tensor) -> Vocabulary:
    count = len(SentencePieceProcessor(model_proto=serialized))
    return Vocabulary(
        serialized, table[[*range(count), *(count + 99 - n for n in range(SENTINELS))]]
    )


def of_fairseq(serialized: bytes, table: Tensor) -> Vocabulary:
    """XLM-R's and mBART's rows begin <s>, <pad>, </s>, <unk>, their pieces <unk>, <s>, </s>."""
    proto = _SCHEMA.ModelProto.FromString(serialized)
    rows = [0, 2, 3, *range(4, len(proto.pieces) + 1)]
    unknown, start, end, *others = proto.pieces
    return Vocabulary(
        _with(proto, [start, end, unknown, *others]), _with_new(table[rows], SENTINELS)
    )


def of_wordpiece(words: Sequence[str], table: Tensor) -> Vocabulary:
    """BERT's, as SentencePiece pieces, so that spaces can be restored.

    The scores take the fewest pieces, and then the longest first one: nearly WordPiece's rule.
    """
    found: dict[str, int] = {}
    for row, word in enumerate(words):
        if len(word) == 1 and (word in punctuation or unicodedata.category(word)[0] == "P"):
            found[word] = row  # BERT splits these off, with or without a space
        elif word.strip("▁") and not (word.startswith("[") and word.endswith("]")):
            found.setdefault(word[2:] if word.startswith("##") else f"▁{word}", row)
    marks = {"[CLS]": _Piece.CONTROL, "[SEP]": _Piece.CONTROL, "[UNK]": _Piece.UNKNOWN}
    pieces = [_Piece(piece=mark, type=kind) for mark, kind in marks.items()]
    pieces += (_Piece(piece=p, score=p.startswith("▁") * len(p) / 1000 - 1) for p in found)
    pieces.append(_Piece(piece="▁", score=-3))
    rows = [*map(words.index, marks), *found.values()]
    return Vocabulary(_with(_SCHEMA.ModelProto(), pieces), _with_new(table[rows], 1 + SENTINELS))


def trimmed(
    vocabulary: Vocabulary, languages: Sequence[str], texts: Iterable[str] | None
) -> tuple[bytes, Tensor]:
    """The subword model with our tags and sentinels, and its embedding."""
    original = SentencePieceProcessor(model_proto=vocabulary.serialized)
    used = set(range(len(original) if texts is None else UNKNOWN + 1))
    missing: Counter[str] = Counter()
    for text in texts or ():
        tokens = original.encode(text)
        used.update(tokens)
        if UNKNOWN in tokens:
            missing.update(c for c in text if c.isalpha() and original.piece_to_id(c) == UNKNOWN)

    proto = _SCHEMA.ModelProto.FromString(vocabulary.serialized)
    old = list(proto.pieces)
    used.update(row for row, p in enumerate(old) if len(p.piece) == 1 and p.piece.isascii())
    added = [(sentinel_piece(n), _Piece.USER_DEFINED, len(old) + n) for n in range(SENTINELS)]
    for language in languages:
        row = original.encode(_NAMES.get(language, language))[0]
        added.append((tag_piece(language), _Piece.CONTROL, row))
        if language in LANGUAGES_WITH_ADDRESS:
            # A start of its own, or a frozen embedding could never tell the two tags apart.
            row = original.encode("du")[0]
            added.append((tag_piece(language, informal=True), _Piece.CONTROL, row))
    letters = [
        letter
        for letter, count in sorted(missing.items())
        if count >= _MIN_LETTER_COUNT and unicodedata.name(letter, "").startswith("LATIN")
    ]
    spare = [row for row in range(len(old)) if row not in used]
    used.update(spare[: -(len(used) + len(added) + len(letters)) % _ROW_MULTIPLE])

    rows = sorted(used)
    rarest = min(piece.score for piece in old)
    pieces = [old[row] for row in rows]
    pieces += [_Piece(piece=piece, score=rarest, type=kind) for piece, kind, _ in added]
    pieces += [_Piece(piece=letter, score=rarest, type=_Piece.NORMAL) for letter in letters]
    kept = vocabulary.table[rows + [row for _, _, row in added]]
    new = [_letter_row(letter, original, vocabulary.table)[None] for letter in letters]
    return _with(proto, pieces), torch.cat([kept, *new])


def _letter_row(letter: str, pieces: SentencePieceProcessor, table: Tensor) -> Tensor:
    """By analogy: Ä is to ä as A is to a, and ñ is to n as é is to e.

    A plain copy would tie with its model for good, as the embedding is mostly frozen.
    """
    find = pieces.piece_to_id
    if (like := find(letter.lower())) != UNKNOWN:
        examples = [(c.upper(), c) for c in ascii_lowercase]
    else:
        like = find(unicodedata.normalize("NFD", letter)[0])
        examples = list(zip("áàâéèêîóôç", "aaaeeeiooc", strict=True))
    known = [rows for pair in examples if UNKNOWN not in (rows := list(map(find, pair)))]
    shift = sum(table[marked] - table[plain] for marked, plain in known) / max(1, len(known))
    draw = torch.randn(table.shape[1], generator=torch.Generator().manual_seed(ord(letter)))
    return table[like] + shift + _LETTER_NOISE * draw * table[like].std()


def _with(proto: Any, pieces: list[Any]) -> bytes:
    """A subword model with other pieces."""
    pieces = [_Piece(piece=each.piece, score=each.score, type=each.type) for each in pieces]
    del proto.pieces[:]
    proto.pieces.extend(pieces)
    spec = proto.trainer_spec
    spec.vocab_size = len(pieces)
    spec.pad_id, spec.eos_id, spec.unk_id, spec.bos_id = START, END, UNKNOWN, -1
    return proto.SerializeToString()


def _with_new(table: Tensor, count: int) -> Tensor:
    """The table with further rows, which are drawn like its own."""
    draws = torch.randn(count, table.shape[1], generator=torch.Generator().manual_seed(0))
    return torch.cat([table, table.mean(0) + draws * table.std(0)])
