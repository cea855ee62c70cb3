"""Finds the turns of `speaker: text` transcripts and WhatsApp exports."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tureen.formats.tables import split_lines

_LONGEST_HEADING = 300
_DATE = r"\d{1,4}[./-]\s?\d\d?[./-]\s?\d{1,4}\.?"
_STAMP = _DATE + r",?\s\d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
_WHATSAPP = re.compile(
    rf"\u200e?(?:\[{_STAMP}\]\s|{_STAMP}\s[-–]\s)(?:(?P<speaker>[^:\"\n]{{1,80}}):)?"
)
_WHATSAPP_NOTICE = re.compile(  # what the app writes in a person's name
    r"\s*(?:\u200e|.{1,200} \((?:file attached|Datei angehängt)\)"
    r"|(?:null|This message was deleted|You deleted this message|Missed (?:voice|video) call"
    r"|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht"
    r"|Verpasster (?:Sprach|Video)anruf)\.?\s*$)"
)
_CLOCK = rf"(?:{_DATE},?[ T])?\d\d?:\d\d(?::\d\d)?Z?(?:\s?[AaPp][Mm])?"
_TRANSCRIPT = re.compile(
    rf"[ \t]*+(?P<time>\[[^\]\n]{{1,40}}\] ?|\({_CLOCK}\) ?|{_CLOCK}(?: [-–|])?[ \t])?"
    r"(?P<speaker>(?=[^:]*[^\W\d])[^\s:,!?\"{]{1,40}+(?: [^\s:,!?(\[]{1,30}+){0,2})"
    r"(?: ?[(\[][^()\[\]\n]{1,40}[)\]])? ?:(?!//|\d|-?[()])(?:\*\*(?= ))?"
)
# `Order number: 17` is a line of a turn, not a speaker.
_FIELD_LABEL = re.compile(
    r"(?i:name|number|e-?mail|phone|address|order|price|total|subject|date|note|error|question|"
    r"link|url|ps|betreff|datum|hinweis|telefon|preis|summe|fehler|frage|(?:step|schritt) \d+)"
    r"|.* (?:[Nn]ame|[Nn]umber|[Aa]ddress|[Cc]ode|date|price|is|ist|ID)"
    r"|.*(?i:nummer|adresse|meldung|nr\.)"
)
_DECORATION = re.compile(r"\x1b\[[\d;]*m|[*\u200e\u202a-\u202e]")  # colours, bold, direction marks


class Utterance(NamedTuple):
    speaker: str
    line: int
    start: int  # offsets of what was said, which runs to the next heading
    end: int


def is_whatsapp(text: str) -> bool:
    return any(map(_WHATSAPP.match, split_lines(text[:4000])))


def utterances(text: str) -> Iterator[Utterance]:
    """What people said, without titles, time stamps and WhatsApp's own notices."""
    whatsapp = is_whatsapp(text)
    headings, offset = [], 0
    for number, line in enumerate(split_lines(text), 1):
        if heading := _WHATSAPP.match(line[:_LONGEST_HEADING]) if whatsapp else _heading(line):
            headings.append((offset, number, heading))
        offset += len(line)
    if not whatsapp:
        # Where turns have time stamps, a line without one goes on with the turn before it.
        timed = [found for found in headings if found[2]["time"]]
        headings = timed if len(timed) > max(len(headings) / 2, 1) else headings
    ends = [start for start, _, _ in headings[1:]] + [len(text)]
    for (start, number, heading), end in zip(headings, ends, strict=False):
        start += heading.end()
        said = text[start:end]
        if heading["speaker"] and not (whatsapp and _WHATSAPP_NOTICE.match(said)):
            start += len(said) - len(said.lstrip()) if said.strip() else 0
            yield Utterance(_name(heading), number, start, start + len(said.strip()))


def split_speaker(line: str) -> tuple[str, str, str]:
    """A transcript line's speaker (if any), all that comes before its text, and the text."""
    heading = _heading(line)
    text = line[heading.end() :].lstrip() if heading else line
    return _name(heading) if heading else "", line[: len(line) - len(text)], text


def _name(heading: re.Match[str]) -> str:
    return " ".join(_DECORATION.sub("", heading["speaker"]).split())


def _heading(line: str) -> re.Match[str] | None:
    match = _TRANSCRIPT.match(line[:_LONGEST_HEADING])
    is_field = match and not match["time"] and _FIELD_LABEL.fullmatch(match["speaker"])
    return None if is_field else match
