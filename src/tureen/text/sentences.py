"""Splits a masked line into sentences, and a long sentence into clauses.

Chat is not edited prose: sentences start in lower case, end in emoji and leave quotes open.
"""

import re
from collections.abc import Iterator

from tureen.text.masking import ASIDE, CLOSE, KEEP, OPEN

MAX_CHARACTERS = 1000  # a longer stretch without a sentence end is cut all the same

_BOUNDARY = re.compile(
    rf"(?<![.!?…])(?P<stop>[.!?…।؟]++)[\"'“”’«»)\]{CLOSE}]*+(?P<space>[\s{ASIDE}]++)"
    rf"|(?<=[^\W\d_]{{2}})[!?]++(?=[A-ZÄÖÜ][a-zäöü])"
    rf"|(?<=[a-zäöüß]{{3}})(?P<tight>\.)(?=[A-ZÄÖÜ][a-zäöü]+ )"
    rf"|[。！？]++[」』”]?\s*+"
    rf"|(?<!{ASIDE})(?P<aside>{ASIDE}[\s{ASIDE}]*+)"
    rf"|(?<!\s)(?P<gap>\s{{2,}}+|\t)|(?<!\S)\|(?!\S)|(?<=\w){CLOSE}++(?={OPEN}++[A-ZÄÖÜ])"
)
_MAY_HAVE_BOUNDARY = re.compile(rf"[.!?…।؟。！？{ASIDE}{CLOSE}|\t].|   ", re.DOTALL)
_LAST_WORDS = re.compile(r"(?:(\w+) )?(\w+(?:\.\w+)*)$")
_NEXT_WORD = re.compile(rf"[\"'„“‚‘«»(\[¿¡{OPEN}]{{0,4}}(\w{{1,20}}|.|)", re.DOTALL)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These stand before another word.
_ABBREVIATIONS = _words(
    "mr mrs ms mx dr prof st mt sr jr rev hr hrn fr frl dipl ing mme mlle vs cf eg ie approx appr "
    "incl excl dept attn ca bzw ggf ggfs evtl inkl exkl zzgl abzgl bzgl vgl bspw sog lt gem geb "
    "tel mind zb dh insb einschl eigtl eig vllt vlt vll ehem allg monatl mtl tägl pers e.g i.e "
    "z.b d.h u.a v.a z.t i.d.r u.u"
)
# These may also end a sentence, so a capital after them starts the next.
_FINAL_ABBREVIATIONS = _words(
    "etc usw usf inc ltd co corp ave blvd rd apt str min mins max sec sek std hrs mio mrd tsd stk "
    "nr no nos art abs fig vol ref ext pp est oz lb lbs ft mwst jan feb mar apr jun jul aug sep "
    "sept oct okt nov dec dez mon tue tues wed thu thur thurs fri mo di mi sa"
)
_BEFORE_ORDINAL = _words(
    "am im vom zum zur beim ab bis seit der die das den dem des ein eine einen einem einer jeden "
    "jede mein meine meinen meinem meiner ihr ihre ihren ihrem ihrer unser unsere und oder"
)
_AFTER_ORDINAL = _words(
    "januar jänner februar märz april mai juni juli august september oktober november dezember "
    "jan feb apr aug sep sept okt nov dez stock etage og klasse mal platz advent"
)
_SENTENCE_OPENERS = _words(
    "ich wir sie du er es das der die den ist sind bitte danke vielen kann können könnten wann "
    "was wie wo warum aber und dann leider mein meine haben gibt möchten"
)
_CLAUSE_OPENERS = (
    "and|but|or|so|because|then|which|if|when|while|although|however|as|"
    "und|aber|oder|denn|weil|dass|dann|wenn|obwohl|doch|jedoch|sondern|da|also"
)
_CLAUSE_BREAKS = (  # each with its worth
    (re.compile(r"[;:.!?] | [-–—] |[；，、]"), 1.0),
    (re.compile(rf", (?=(?:{_CLAUSE_OPENERS}) )"), 0.9),
    (re.compile(r", "), 0.6),
    (re.compile(rf" (?=(?:{_CLAUSE_OPENERS}) )"), 0.55),
    (re.compile(r"(?<!\d) (?!\d)"), 0.0),
    (re.compile(r" "), -0.3),
    (re.compile(r"(?<![\d.,:])(?!\d)"), -2.0),
)


def bare_sentences(text: str, language: str) -> list[str]:
    """Without the white space between them."""
    return [sentence.strip() for sentence in split_sentences(text, language) if sentence.strip()]


def split_sentences(text: str, language: str) -> list[str]:
    """Pieces that add up to the text, each a sentence with the space and emoji after it."""
    if len(text) <= MAX_CHARACTERS and not _MAY_HAVE_BOUNDARY.search(text):
        return [text]
    pieces: list[str] = []
    start = 0
    for match in _BOUNDARY.finditer(text):
        if _ends_sentence(match, text, language):
            pieces += _capped(text[start : match.end()])
            start = match.end()
    return pieces + list(_capped(text[start:]))


def halve(text: str) -> int:
    """Where to cut a sentence in two: at the best clause break near its middle, or else 0."""
    best, place = float("-inf"), 0
    for pattern, worth in _CLAUSE_BREAKS:
        if worth <= best:
            break
        for match in pattern.finditer(text):
            score = worth - 1.5 * abs(match.end() / len(text) - 0.5)
            if score > best and 0 < match.end() < len(text):
                best, place = score, match.end()
    return place


def _capped(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > MAX_CHARACTERS:
        end = start + (halve(text[start : start + MAX_CHARACTERS]) or MAX_CHARACTERS)
        yield text[start:end]
        start = end
    if start < len(text):
        yield text[start:]


def _ends_sentence(match: re.Match[str], text: str, language: str) -> bool:
    if gap := match["gap"]:  # columns, but not the indentation of wrapped HTML
        return "\n" not in gap and "\r" not in gap and (len(gap) > 2 or "\t" in gap)
    following = _NEXT_WORD.match(text, match.end())
    after = following[1] if following else ""
    if match["aside"]:
        return after[:1].isupper()
    stop = match["stop"] or match["tight"]
    if not stop or ASIDE in (match["space"] or ""):
        return True
    if stop != ".":
        is_quoted = match.end("stop") < match.start("space")
        trails_off = stop[-1] in ".…"
        return not (is_quoted or trails_off) or after[:1].isupper()
    last = _LAST_WORDS.search(text[max(match.start() - 40, 0) : match.start()])
    if not last:
        return True
    return _full_stop_ends((last[1] or "").lower(), last[2], after, language)


def _full_stop_ends(earlier: str, word: str, after: str, language: str) -> bool:
    """Whether the full stop between `word` and `after` ends a sentence."""
    capital = after[:1].isupper()
    lower = word.lower()
    if word.replace(".", "").isdigit():
        if language == "en":
            return True
        if not capital or after.lower() in _AFTER_ORDINAL:
            return False
        is_ordinal = len(word) <= 2 and earlier in _BEFORE_ORDINAL
        return not is_ordinal or after.lower() in _SENTENCE_OPENERS
    if lower in _ABBREVIATIONS:
        return False
    if len(word) == 1:  # an initial, or part of "d. h." or "p. m."
        return capital and (word == "I" or lower == "m" or after.lower() in _SENTENCE_OPENERS)
    if lower == "no":
        return not (after[:1].isdigit() or after == KEEP)
    if lower in _FINAL_ABBREVIATIONS or "." in word or lower.endswith(("str", "nr")):
        return capital
    return True
