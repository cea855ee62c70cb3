"""The words by which sentences are compared, in scripts with spaces and without."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

Words = Sequence[str]

# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese.
UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
# `\w` leaves out combining accents and the vowels of Indian scripts.
_TOKEN = re.compile(r"\w[\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff]*|\S")
_NUMBER = re.compile(r"\d+")


def tokens(text: str) -> list[str]:
    """Lower-case words and punctuation marks. All numbers are alike."""
    if not text.isascii():
        text = UNSPACED.sub(r" \g<0> ", text).replace("’", "'")
    return _TOKEN.findall(_NUMBER.sub("0", text.lower()))


def repeated_words(sentences: Iterable[Words]) -> list[str]:
    """The words that occur more than once, the commonest first."""
    counts = Counter(word for words in sentences for word in words)
    return [word for word, count in counts.most_common() if count > 1]
