"""Language codes and names, and a general identifier for text in any language."""

import re
import threading
from functools import cache
from typing import Any

# Code, English name and ISO 639-3 code; a star marks a script other than Latin.
_TABLE = """
af Afrikaans afr, am Amharic amh*, ar Arabic arb*, az Azerbaijani azj, be Belarusian bel*,
bg Bulgarian bul*, bn Bengali ben*, bs Bosnian bos, ca Catalan cat, cs Czech ces, cy Welsh cym,
da Danish dan, de German deu, el Greek ell*, en English eng, eo Esperanto epo, es Spanish spa,
et Estonian est, eu Basque eus, fa Persian pes*, fi Finnish fin, fr French fra, ga Irish gle,
gl Galician glg, gu Gujarati guj*, ha Hausa hau, he Hebrew heb*, hi Hindi hin*, hr Croatian hrv,
hu Hungarian hun, hy Armenian hye*, id Indonesian ind, is Icelandic isl, it Italian ita,
ja Japanese jpn*, ka Georgian kat*, kk Kazakh kaz*, km Khmer khm*, kn Kannada kan*,
ko Korean kor*, ky Kyrgyz kir*, lb Luxembourgish ltz, lo Lao lao*, lt Lithuanian lit,
lv Latvian lvs, mk Macedonian mkd*, ml Malayalam mal*, mn Mongolian khk*, mr Marathi mar*,
ms Malay zsm, mt Maltese mlt, my Burmese mya*, nb Norwegian nob, ne Nepali npi*, nl Dutch nld,
pa Punjabi pan*, pl Polish pol, ps Pashto pbt*, pt Portuguese por, ro Romanian ron,
ru Russian rus*, si Sinhala sin*, sk Slovak slk, sl Slovenian slv, so Somali som,
sq Albanian als, sr Serbian srp*, sv Swedish swe, sw Swahili swh, ta Tamil tam*, te Telugu tel*,
th Thai tha*, tl Tagalog tgl, tr Turkish tur, uk Ukrainian ukr*, ur Urdu urd*, uz Uzbek uzn,
vi Vietnamese vie, xh Xhosa xho, yo Yoruba yor, zh Chinese zho*, zu Zulu zul
"""
_ROWS = [row.split() for row in _TABLE.split(",")]
_NAMES = {code: name for code, name, _ in _ROWS}
_ALIASES = (
    {name.lower(): code for code, name, _ in _ROWS}
    | {long.rstrip("*"): code for code, _, long in _ROWS}
    | {"deutsch": "de", "englisch": "en", "ger": "de", "fre": "fr", "no": "nb"}
)
_LATIN = {code for code, _, long in _ROWS if not long.endswith("*")}
_loading = threading.Lock()


def language_code(language: str) -> str:
    """The plain code of a language: `EN-US`, `eng_Latn` and `English` are all `en`."""
    if language in _NAMES:
        return language
    base = re.split(r"[-_ (]", language.strip().lower(), maxsplit=1)[0]
    return _ALIASES.get(base, base)


def language_name(code: str) -> str:
    """The English name of a language, or its code if the name is not known."""
    return _NAMES.get(code, code)


def is_language(label: str) -> bool:
    """Whether a label, such as a column's heading, is the code or name of a known language."""
    shaped = re.fullmatch(r"[A-Za-z]+(?:[-_][A-Za-z0-9]{2,4}| \(\w+\))?", label.strip())
    return bool(shaped) and language_code(label) in _NAMES


def uses_latin_script(code: str) -> bool:
    return code in _LATIN


def identify(text: str) -> dict[str, float]:
    """The log-likelihood of a text in each language that py3langid knows. Slow to load."""
    with _loading:
        identifier = _identifier()
    ranking = reversed(identifier.rank(text))  # where two labels share a code, the better wins
    return {language_code(label): float(score) for label, score in ranking}


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
