"""Pre-processing: the many ways of writing a character become the one that models know."""

import re
import unicodedata

_MOJIBAKE = re.compile("[ÃÂ][\x80-\xbfŸ€„–œ]|â€|ðŸ")
_WIDE = {0xFEE0 + code: code for code in range(0x21, 0x7F) if not chr(code).isdigit()}
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_PLAIN_FORMS: dict[int, int | str] = {
    **_WIDE,
    **_LIGATURES,
    **dict.fromkeys(map(ord, "\xad\u200b\u2060\ufeff"), ""),
    **dict.fromkeys(map(ord, "’‘‚´ʼ"), "'"),
    **dict.fromkeys(map(ord, "“”„"), '"'),
    **dict.fromkeys(map(ord, "\u2010\u2011"), "-"),
    ord("…"): "...",
}
_STRETCHED = re.compile(r"([a-zäöü])\1{2,}")
_STRETCHED_WORD = re.compile(r"\b[^\W\d_]*?([a-zäöü])\1\1(?:\1|\b)[^\W\d_]*")
_GENDER_MARK = re.compile(r"(?<=[a-zäöüß])(?:[*:_](?=innen\b)|\*(?=in\b))")
_QUOTES = {"de": r"„\1“", "en": r"“\1”"}
_CURLY_QUOTE = re.compile("[„“”]")
_QUOTATION = re.compile(r'(?<!\w)"(?=\S)([^"]*)"')
_PUNCTUATION_RUN = re.compile(r"([!?])[!?]+|(\.\.\.)\.+")


def repair_encoding(text: str) -> str:
    """Undo UTF-8 that was read as Windows-1252: `GrÃ¼ÃŸe` becomes `Grüße`."""
    if text.isascii() or not _MOJIBAKE.search(text):
        return text
    from ftfy import fix_encoding

    return fix_encoding(text)


def plain_characters(text: str) -> str:
    """Composed letters, half-width forms, straight quotes and single spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_PLAIN_FORMS)
    return " ".join(text.split())


def calm(text: str) -> str:
    """Shorten `hellooooo??????`, on which models loop, to `hello?`, and close up `Kund*innen`."""
    text = _GENDER_MARK.sub("", text)
    if _STRETCHED.search(text):
        text = _STRETCHED_WORD.sub(_unstretched, text)
    return _PUNCTUATION_RUN.sub(lambda run: "?" if "?" in run[0] else run[1] or run[2], text)


def curl_quotes(translation: str, source: str, language: str) -> str:
    """A translation with its language's own quotation marks, if its source had such marks."""
    if language not in _QUOTES or not _CURLY_QUOTE.search(source):
        return translation
    return _QUOTATION.sub(_QUOTES[language], translation)


def _unstretched(word: re.Match[str]) -> str:
    if len(set(word[0])) == 1 or word[0].lower().strip("ivx") == "":  # www, xxxx, viii
        return word[0]

    def shorten(run: re.Match[str]) -> str:
        inner = run.end() < len(word[0])
        return run[1] * (2 if run[1] in ("olst" if inner else "l") else 1)

    return _STRETCHED.sub(shorten, word[0])
