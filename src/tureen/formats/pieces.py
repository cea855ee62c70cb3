"""Turns the subword pieces of other toolkits back into text."""

from collections.abc import Iterable, Sequence

_SPACE = "▁"  # SentencePiece: a word starts here
_CONTINUES = "@@"  # subword-nmt: the word goes on


def is_sentencepiece(tokens: Iterable[str]) -> bool:
    return any(_SPACE in token for token in tokens)


def spell(tokens: Sequence[str], *, sentencepiece: bool) -> list[str]:
    """Each token as it is written, with a space in front if it starts a word."""
    if sentencepiece:
        return [token.replace(_SPACE, " ") for token in tokens]
    return [
        ("" if before.endswith(_CONTINUES) else " ") + token.removesuffix(_CONTINUES)
        for before, token in zip(["", *tokens], tokens, strict=False)
    ]


def join_pieces(tokens: Sequence[str]) -> str:
    """The text of SentencePiece pieces, `@@` pieces or plain words."""
    return "".join(spell(tokens, sentencepiece=is_sentencepiece(tokens))).strip(" ")
