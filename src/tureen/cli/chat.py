"""tureen chat"""

import argparse
import codecs
import sys
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TextIO

from tureen.cli import options
from tureen.errors import InputError, LanguageError
from tureen.formats.chats import ChatFile, ChatTurn, begins_file, parse_chat, read_chat
from tureen.formats.files import display_name, open_output, read_lines
from tureen.formats.transcripts import split_speaker
from tureen.translation.conversation import Conversation, Turn
from tureen.translation.translator import Translation, Translator


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        type=Path,
        metavar="FILE",
        help="JSON, JSON Lines, CSV, a transcript or a WhatsApp export (default: as you type)",
    )
    parser.add_argument(
        "--speaker",
        action="append",
        default=[],
        metavar="NAME=LANGUAGE",
        help="a speaker's language, such as agent=en; may be repeated (default: learnt)",
    )
    options.add_output_options(parser)
    options.add_wording_options(parser)
    options.add_model_options(parser)


def run(arguments: argparse.Namespace) -> None:
    languages = dict(map(_speaker, arguments.speaker))
    chat = read_chat(arguments.file) if arguments.file else None
    translator = options.make_translator(arguments)
    conversation = Conversation(translator, languages)  # checks the languages before any waiting
    with open_output(arguments.output) as output:
        if chat is None:
            if sys.stdin and sys.stdin.isatty():
                print("Type 'speaker: text', such as 'agent: Hi!'. Ctrl-D ends.", file=sys.stderr)
            lines = read_lines(None, keep_ends=True)
            first = next(lines, "")
            if not begins_file(first):
                _talk(conversation, chain([first] if first else [], lines), arguments, output)
                return
            chat = parse_chat(first + "".join(lines), display_name(None))
        _fill_in(chat, translator, languages, arguments, output)


def _speaker(flag: str) -> tuple[str, str]:
    name, _, language = flag.rpartition("=")
    if not name or not language:
        raise InputError(f"--speaker takes NAME=LANGUAGE, such as agent=en; got {flag!r}")
    return name.casefold(), language


def _fill_in(
    chat: ChatFile,
    translator: Translator,
    languages: dict[str, str],
    arguments: argparse.Namespace,
    output: TextIO,
) -> None:
    name = display_name(arguments.file)
    if absent := languages.keys() - {turn.speaker.casefold() for turn in chat.turns}:
        raise InputError(f"{name}: there is no speaker named {min(absent)!r}")
    _check_directions(translator, chat.turns, name)
    results = _translated(chat.turns, translator, languages, arguments)
    uncovered = options.Uncovered()
    for turn, result in zip(chat.turns, results, strict=True):
        uncovered.note(result, f"{name}:{turn.line}")
        if arguments.json:
            output.write(options.json_line(result, speaker=turn.speaker, original=turn.text))
    uncovered.finish()
    if not arguments.json:
        mark = "\ufeff" if arguments.output and _needs_byte_order_mark(arguments.file) else ""
        output.write(mark + chat.with_translations(result.text for result in results))


def _check_directions(translator: Translator, turns: Sequence[ChatTurn], name: str) -> None:
    first_lines = {(turn.source, turn.target): turn.line for turn in reversed(turns)}
    for direction, line in first_lines.items():
        try:
            translator.translate_batch([], *direction)
        except LanguageError as error:
            raise LanguageError(f"{name}:{line}: {error}") from None


def _translated(
    turns: Sequence[ChatTurn],
    translator: Translator,
    languages: dict[str, str],
    arguments: argparse.Namespace,
) -> list[Translation]:
    """The translation of each turn. The turns of different dialogues may be interleaved."""
    from tqdm import tqdm

    dialogues: dict[str, list[Turn]] = {}
    for turn in turns:
        said = Turn(turn.speaker.casefold(), turn.text, language=turn.source, target=turn.target)
        dialogues.setdefault(turn.dialogue, []).append(said)
    results = {}
    for key in tqdm(dialogues, unit=" dialogues", delay=2, leave=False, disable=None):
        conversation = Conversation(translator, languages)
        results[key] = iter(conversation.say_all(dialogues[key], arguments.format, strict=False))
    return [next(results[turn.dialogue]) for turn in turns]


def _needs_byte_order_mark(path: Path | None) -> bool:
    """Whether a file has a mark that its translation should keep: Excel tells UTF-8 by it."""
    if path is None or not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(3)
    is_table = path.suffix.lower() in (".csv", ".tsv")
    return head == codecs.BOM_UTF8 or (is_table and head.startswith(codecs.BOM_UTF16_LE))


def _talk(
    conversation: Conversation, lines: Iterable[str], arguments: argparse.Namespace, output: TextIO
) -> None:
    """Translate `speaker: text` lines as they come. A line without a speaker is detected alone."""
    uncovered = options.Uncovered()
    for number, line in enumerate(lines, 1):
        speaker, heading, text = split_speaker(line.rstrip("\r\n"))
        result = conversation.say(speaker.casefold(), text, arguments.format, strict=False)
        uncovered.note(result, f"line {number}")
        if arguments.json:
            output.write(options.json_line(result, speaker=speaker, original=text))
        else:
            output.write(f"{heading}{result.text}\n")
        output.flush()
    uncovered.finish()
