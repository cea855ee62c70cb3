"""The few hundred pieces that one sentence's translation may use."""

from collections.abc import Sequence

import numpy as np

from tureen.decoding.protocols import Ids
from tureen.formats.model_folder import Arrays
from tureen.text.subwords import END, START, UNKNOWN


class Shortlists:
    """A target language's common pieces, the source's own, and their likely translations."""

    def __init__(self, lexicon: Arrays | None, language: str, vocabulary: int) -> None:
        """Without a lexicon every piece is allowed."""
        self._always = np.full(vocabulary, lexicon is None)
        self._translations = np.zeros((vocabulary, 0), np.uint16)
        if lexicon is not None:
            self._always[lexicon[f"{language}.common"]] = True
            self._translations = lexicon[f"{language}.translations"]
        self._always[[START, END]] = True

    def for_source(self, tokens: Sequence[int]) -> Ids:
        """`tokens` begins with the tag."""
        pieces = np.array(tokens[1:])
        allowed = self._always.copy()
        allowed[pieces] = True
        allowed[self._translations[pieces]] = True
        allowed[UNKNOWN] = False
        return np.flatnonzero(allowed)
