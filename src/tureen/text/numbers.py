"""Checks that a translation has its source's numbers, and mends the differences that it can."""

import re
from collections import Counter

_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"\d+(?:[.,:/]\d+)*")
_SEPARATOR = re.compile(r"[.,:/]")
# A number with whatever changes its meaning, for when it has to bypass the model.
QUANTITY = re.compile(
    r"(?:[$€£¥] ?)?\d+(?:[.,:/–-]\d+)*(?: ?(?:[$€£¥%]|[ap]\.m\.|[AaPp][Mm]\b)|[^\W\d_]{1,4}\b)?"
    r"|[$€£¥]"
)
_DECIMAL_MARKS = {"en": ".", "de": ",", "fr": ",", "ro": ","}
_GROUPED = {
    ".": re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"),
    ",": re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?"),
}
_SWAP = str.maketrans(".,", ",.")
_UNIT = re.compile(
    r"(?=[$€£¥%bcdefgklmpuy])(?:(?P<dollar>\$|dollar|\busd\b|\bbucks\b)"
    r"|(?P<euro>€|(?<![a-z])eur(?:os?)?\b)"
    r"|(?P<yen>¥|\byen\b)|(?P<pound>£|\bpounds?\b|pfund\b|\bgbp\b|(?<![a-z])lbs?\b)"
    r"|(?P<franc>\bchf\b|\bfran(?:cs?|ken)\b)|(?P<percent>%|pro[zc]ent|p(?:er|our) ?cent)"
    r"|(?P<mile>\bmiles?\b|meilen?\b)|(?P<kilometre>(?<![a-z])km\b|kilom[eè]t))"
)
_DIGIT_OR_SIGN = re.compile(r"[\d$€£¥]")
_WORDS = {
    "en": "zero one two three four five six seven eight nine ten eleven twelve".split(),  # noqa: SIM905
    "de": "null eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf".split(),  # noqa: SIM905
}
_TIME = re.compile(
    r"(?<![\d.,:])(?P<time>(?P<hour>\d\d?)(?:[:.](?P<minutes>\d\d))?)(?![.,:]?\d)"
    r"(?P<unit> ?(?:(?P<half>[ap])(?:\. ?m\b(?:\.(?!$))?|m\b)|uhr\b|h\b|o'?clock\b))?",
    re.I,
)
_GERMAN_ONE = re.compile(r"\b[Ee]in(?:s|e[mnrs]?)?\b(?= \w)")
_PART_OF_DAY = re.compile(r"abend|nachmittag|nacht\b", re.I)
_ANY_PART_OF_DAY = re.compile(r"abend|mittag|nacht|früh|morgens\b|(?-i:\w Morgen\b)", re.I)


def has_digits(text: str) -> bool:
    return _DIGIT.search(text) is not None


def agree(source: str, output: str, source_language: str, target_language: str) -> str | None:
    """The output with exactly the source's numbers and units, or None if it cannot be mended.

    Only separators may differ, and only so that the value stays the same.
    """
    if not _DIGIT_OR_SIGN.search(source) and not _DIGIT_OR_SIGN.search(output):
        return output
    if ours := _units(source):
        theirs = _units(output)
        if theirs - ours or (ours - theirs and target_language in _WORDS):
            return None
    wanted = _NUMBER.findall(source)
    for mend in (None, _close_gaps, _keep_clock, _spell_alike):
        if mend:
            output = mend(source, output, target_language)
        if _tally(wanted) == _tally(_NUMBER.findall(output)):
            output = _keep_values(wanted, output, source_language, target_language)
            if (source_language, target_language) == ("de", "en"):
                return _no_guessed_half(source, output)
            return _keep_evening(source, output) if target_language == "de" else output
    return None


def _units(text: str) -> set[str | None]:
    return {match.lastgroup for match in _UNIT.finditer(text.lower())}


def _digits(number: str) -> str:
    return _SEPARATOR.sub("", number)


def _tally(numbers: list[str]) -> Counter[str]:
    return Counter(map(_digits, numbers))


def _differences(source: str, output: str) -> tuple[Counter[str], Counter[str]]:
    """The digits of the numbers that the output lacks, and of those that it adds."""
    ours, theirs = _tally(_NUMBER.findall(source)), _tally(_NUMBER.findall(output))
    return ours - theirs, theirs - ours


def _keep_values(wanted: list[str], output: str, source: str, target: str) -> str:
    """Put right separators that change a value: English 1,500 is not German 1,500."""
    mark = _DECIMAL_MARKS.get(source)
    swaps = mark is not None and _DECIMAL_MARKS.get(target, mark) != mark
    unused = list(wanted)

    def write(match: re.Match[str]) -> str:
        found = match[0]
        alike = [number for number in unused if _digits(number) == _digits(found)]
        same_groups = [n for n in alike if _SEPARATOR.split(n) == _SEPARATOR.split(found)]
        number = (same_groups or alike)[0]
        unused.remove(number)
        if mark and swaps and _GROUPED[mark].fullmatch(number):
            return number.translate(_SWAP)
        is_time = _TIME.fullmatch(number) and found == number.replace(".", ":")
        is_decimal = swaps and _SEPARATOR.findall(number) == [mark]
        return found if is_time or (is_decimal and found == number.translate(_SWAP)) else number

    return _NUMBER.sub(write, output)


def _close_gaps(source: str, output: str, language: str) -> str:
    """Bilingual agreement (Wang et al. 2020): `7 : 30` becomes the source's `7:30`."""
    missing, _ = _differences(source, output)
    for number in _NUMBER.findall(source):
        if missing[_digits(number)] and len(number) > 2:
            loose = r"\s?[.,:/h]?\s?".join(_digits(number))
            output = re.sub(rf"(?<!\d){loose}(?!\d)", number, output)
    return output


def _keep_clock(source: str, output: str, language: str) -> str:
    """Undo a change between the 12-hour and the 24-hour clock, and keep the time of day clear."""
    missing, added = _differences(source, output)
    times = list(_TIME.finditer(source))

    def rewrite(found: re.Match[str]) -> str:
        if not added[_digits(found["time"])] or int(found["hour"]) > 24:
            return found[0]
        for time in times:
            is_time = time["unit"] or time["minutes"] or found["unit"]
            if is_time and missing[_digits(time["time"])] and _on_dial(time) == _on_dial(found):
                missing[_digits(time["time"])] -= 1
                added[_digits(found["time"])] -= 1
                return time["time"] + _time_unit(time, found, language)
        return found[0]

    return _TIME.sub(rewrite, output)


def _keep_evening(source: str, output: str) -> str:
    """Say that `7pm` is not the morning, which is what `7 Uhr` alone means."""
    if " Uhr" not in output or _PART_OF_DAY.search(output):
        return output
    late = {time["time"] for time in _TIME.finditer(source) if time["half"] in ("p", "P")}

    def clarify(found: re.Match[str]) -> str:
        hour = int(found["hour"])
        if found["time"] not in late or found["unit"] != " Uhr" or hour >= 12:
            return found[0]
        return f"{found[0]} {'nachmittags' if hour < 6 else 'abends'}"

    return _TIME.sub(clarify, output)


def _no_guessed_half(source: str, output: str) -> str:
    """Take back an am or pm that the source does not give: `um 3` may be either."""
    if _ANY_PART_OF_DAY.search(source):
        return output
    times = {time["time"]: time for time in _TIME.finditer(source) if not time["half"]}

    def plain(found: re.Match[str]) -> str:
        if not found["half"] or not (time := times.get(found["time"])):
            return found[0]
        return found["time"] + (" o'clock" if time["unit"] and not time["minutes"] else "")

    return _TIME.sub(plain, output)


def _on_dial(time: re.Match[str]) -> tuple[int, int]:
    return int(time["hour"]) % 12, int(time["minutes"] or 0)


def _time_unit(time: re.Match[str], found: re.Match[str], language: str) -> str:
    """What follows the source's digits, in place of what followed the model's."""
    hour, half, unit = int(time["hour"]), (time["half"] or "").lower(), found["unit"] or ""
    if language == "en":
        if not found["half"] or 0 < hour <= 12:
            return unit
        return "" if time["minutes"] else " o'clock"
    if language != "de":
        return (time["unit"] or "") if half else unit
    if half == "p":
        return unit or " Uhr"
    return f"{unit} nachts" if half == "a" and hour == 12 else unit


def _spell_alike(source: str, output: str, language: str) -> str:
    """Write small numbers as the source does, in digits or in words."""
    missing, added = _differences(source, output)
    spelt = set(re.findall(r"\w+", source.lower()))
    for value, word in enumerate(_WORDS.get(language, ())):
        if value == 1 and language == "de":
            # "ein" is also the article, and would have to agree with its noun.
            if missing["1"] == len(_GERMAN_ONE.findall(output)):
                output = _GERMAN_ONE.sub("1", output)
        elif count := missing[str(value)]:
            output = re.sub(rf"\b{word}\b", str(value), output, count=count, flags=re.I)
        elif (count := added[str(value)]) and any(w[value] in spelt for w in _WORDS.values()):
            alone = rf"(?<![\w.,:$€£]){value}(?![\w]|[.,:]\d)"
            output = re.sub(alone, word, output, count=count)
    return output
