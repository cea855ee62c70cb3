"""Text to subword ids and back, with the tags and sentinels of Tureen's own models."""

from collections.abc import Sequence
from itertools import count

from sentencepiece import SentencePieceProcessor

START = 0  # begins a decoder's input, pads a batch, and is the drafter's blank
END = 1
UNKNOWN = 2
SENTINELS = 20  # in a new model


def sentinel_piece(index: int) -> str:
    return f"<extra_id_{index}>"


def tag_piece(language: str, *, informal: bool = False) -> str:
    """The piece that asks for a target language. Typed text never encodes to one."""
    return f"<2{language}:informal>" if informal else f"<2{language}>"


class Subwords:
    def __init__(self, serialized: bytes, *, right_to_left: bool = False) -> None:
        self.serialized = serialized
        self._step = -1 if right_to_left else 1
        self._processor = SentencePieceProcessor(model_proto=serialized)
        self.sentinels = next(n for n in count() if self.id_of(sentinel_piece(n)) == UNKNOWN)

    def __len__(self) -> int:
        return self._processor.get_piece_size()

    def id_of(self, piece: str) -> int:
        return self._processor.piece_to_id(piece)

    def piece(self, token: int) -> str:
        return self._processor.id_to_piece(token)

    def starts_word(self, token: int) -> bool:
        return self.piece(token).startswith("▁")

    def has_digit(self, token: int) -> bool:
        return any(map(str.isdigit, self.piece(token)))

    def encode(self, text: str) -> list[int]:
        return self._processor.encode(text)

    def decode(self, tokens: Sequence[int]) -> str:
        return self._processor.decode(list(tokens))

    def encode_target(self, text: str) -> list[int]:
        """In the order in which the decoder writes."""
        return self.encode(text)[:: self._step]

    def decode_target(self, tokens: Sequence[int]) -> str:
        return self.decode(tokens[:: self._step])

    def encode_context(self, text: str, limit: int) -> list[int]:
        """The end of the earlier turns. Without any, the end marker stands alone."""
        return [*self.encode(text), END][-limit:]

    def encode_source(self, text: str, target: str, *, informal: bool = False) -> list[int]:
        """What the encoder reads: the target's tag, the text and the end marker."""
        tag = self.id_of(tag_piece(target, informal=informal))
        if tag == UNKNOWN:  # the language has one form of address
            tag = self.id_of(tag_piece(target))
        return [tag, *self.encode(text), END]
