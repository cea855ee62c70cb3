"""Gives each pair of a chat file the turns that came before it."""

from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from tureen.errors import InputError
from tureen.formats.chats import read_chat
from tureen.formats.pairs import Pair


def with_context(
    path: Path, pairs: Iterable[Pair], turns: int, *, references: bool
) -> Iterator[Pair]:
    """`pairs` are the file's own, in order. Context never crosses from one dialogue to the next.

    Without `references`, as for a dev set, context is only what was written in that language.
    """
    written = iter(read_chat(path).turns)
    earlier: deque[Pair] = deque(maxlen=turns)
    dialogue = None
    for pair in pairs:
        turn = next((turn for turn in written if " ".join(turn.text.split()) == pair.source), None)
        if turn is None:
            raise InputError(f"{path}: context needs a chat, and {pair.source[:40]!r} is no turn")
        if turn.dialogue != dialogue:
            dialogue = turn.dialogue
            earlier.clear()
        source, target = (_in_language(earlier, code, references) for code in pair[:2])
        yield pair._replace(source_context=source, target_context=target)
        earlier.append(pair)


def _in_language(turns: Iterable[Pair], language: str, references: bool) -> str:
    return " ".join(
        turn.source if turn.source_language == language else turn.target
        for turn in turns
        if references or turn.source_language == language
    )
