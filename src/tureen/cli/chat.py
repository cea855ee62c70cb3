"""tureen chat"""

import argparse
import codecs
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from tureen.cli import options
from tureen.errors import InputError, LanguageError
from tureen.formats.chats import ChatTurn, read_chat, split_speaker
from tureen.formats.files import display_name, open_output, read_lines
from tureen.translation.conversation import Conversation
from tureen.translation.translator import Translation, Translator

_TURNS_READ_AHEAD = 6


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
    if arguments.file is None:
        conversation = Conversation(options.make_translator(arguments), languages)
        with open_output(arguments.output) as output:
            _talk(conversation, arguments, output)
        return

    chat, name = read_chat(arguments.file), display_name(arguments.file)
    if absent := languages.keys() - {turn.speaker for turn in chat.turns}:
        raise InputError(f"{name}: there is no speaker named {min(absent)!r}")
    translator = options.make_translator(arguments)
    with open_output(arguments.output) as output:
        results = list(_translated(translator, list(chat.turns), languages, arguments))
        if arguments.json:
            for turn, result in zip(chat.turns, results, strict=True):
                output.write(options.json_line(result, speaker=turn.speaker, original=turn.text))
        else:
            # Excel needs the mark to read a file as UTF-8.
            mark = "\ufeff" if arguments.output and _has_byte_order_mark(arguments.file) else ""
            output.write(mark + chat.with_translations(result.text for result in results))


def _speaker(flag: str) -> tuple[str, str]:
    name, _, language = flag.rpartition("=")
    if not name or not language:
        raise InputError(f"--speaker takes NAME=LANGUAGE, such as agent=en; got {flag!r}")
    return name, language


def _has_byte_order_mark(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(3).startswith(codecs.BOM_UTF8)


def _translated(
    translator: Translator,
    turns: list[ChatTurn],
    languages: dict[str, str],
    arguments: argparse.Namespace,
) -> Iterator[Translation]:
    from tqdm import tqdm

    dialogues: dict[str, list[ChatTurn]] = {}
    for turn in turns:
        dialogues.setdefault(turn.dialogue, []).append(turn)
    conversations: dict[str, Conversation] = {}
    uncovered = options.Uncovered()
    for turn in tqdm(turns, unit=" turns", delay=2, leave=False, disable=None):
        place = f"{display_name(arguments.file)}:{turn.line}"
        if turn.dialogue not in conversations:
            conversations[turn.dialogue] = Conversation(translator, languages)
            # What a speaker writes next tells the language of an opening "Hi".
            for later in reversed(dialogues[turn.dialogue][:_TURNS_READ_AHEAD]):
                conversations[turn.dialogue].learn(later.speaker, later.text, arguments.format)
        try:
            result = conversations[turn.dialogue].say(
                turn.speaker,
                turn.text,
                arguments.format,
                source=turn.source,
                target=turn.target,
                strict=False,
            )
        except LanguageError as error:
            raise LanguageError(f"{place}: {error}") from None
        uncovered.note(result, place)
        yield result
    uncovered.finish()


def _talk(conversation: Conversation, arguments: argparse.Namespace, output: TextIO) -> None:
    """Translate `speaker: text` lines as they come. A line without a speaker is detected alone."""
    if sys.stdin and sys.stdin.isatty():
        print("Type 'speaker: text', such as 'agent: Hello!'. Ctrl-D ends.", file=sys.stderr)
    uncovered = options.Uncovered()
    for number, line in enumerate(read_lines(None), 1):
        speaker, heading, text = split_speaker(line)
        result = conversation.say(speaker, text, arguments.format, strict=False)
        uncovered.note(result, f"line {number}")
        if arguments.json:
            output.write(options.json_line(result, speaker=speaker, original=text))
        else:
            output.write(f"{heading}{result.text}\n")
        output.flush()
    uncovered.finish()
