"""The words by which sentences are compared, in scripts with spaces and without."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

Words = Sequence[str]

_UNSPACED = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"  # Thai to Chinese
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"  # `\w` leaves out accents and Indian vowels
UNSPACED = re.compile(f"[{_UNSPACED}]")
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}][\w{_MARKS}]*|\S")
_NUMBER = re.compile(r"\d+")


def tokens(text: str) -> list[str]:
    """Lower-case words and punctuation marks. All numbers are alike."""
    return _TOKEN.findall(_NUMBER.sub("0", text.lower().replace("’", "'")))


def repeated_words(sentences: Iterable[Words]) -> list[str]:
    """The words that occur more than once, the commonest first."""
    counts = Counter(word for words in sentences for word in words)
    return [word for word, count in counts.most_common() if count > 1]
