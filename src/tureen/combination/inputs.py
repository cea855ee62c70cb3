"""Checks what `combine` and `tune` are given, and pools it line by line."""

import math
from collections.abc import Iterable, Mapping, Sequence, Sized

from tureen.combination.pool import Pool
from tureen.errors import InputError
from tureen.formats.nbest import Hypothesis, check_aligned

Line = str | Hypothesis | Sequence[str | Hypothesis]  # a translation, or an n-best list
Output = Sequence[Line]
Systems = Mapping[str, Output] | Sequence[Output]

MAX_CHARACTERS = 10_000  # in one hypothesis
MAX_HYPOTHESES = 1000  # for one sentence, from all systems
MAX_POOL_CHARACTERS = 500_000  # in all of those together

_MAX_SAMPLE_CHARACTERS = 6_000_000


class Inputs:
    """Line-aligned outputs. Systems that come as a list are named "0", "1" and so on."""

    def __init__(self, systems: Systems, sources: Sequence[str] | None) -> None:
        if not isinstance(systems, Mapping):
            systems = {str(index): output for index, output in enumerate(systems)}
        if not systems:
            raise InputError("there are no systems to combine")
        self.outputs = dict(systems)
        self.sources = sources
        self._characters = 0
        for name, output in self.outputs.items():
            _check_is_list(name, output)
        check_aligned(self.outputs)
        if sources is not None:
            self.check_texts("the source", sources)
        for index in range(len(self)):
            self._check_sentence(index)

    def __len__(self) -> int:
        return len(next(iter(self.outputs.values())))

    @property
    def names(self) -> list[str]:
        return list(self.outputs)

    def check_texts(self, name: str, lines: Sequence[str]) -> None:
        """Refuse a source or a reference that does not go with the outputs."""
        _check_is_list(name, lines)
        check_aligned({**self.outputs, name: lines})
        for number, line in enumerate(lines, 1):
            _check_text(line, f"{name}: sentence {number}")

    def feature_names(self) -> set[str]:
        """The names of the scores that the lists bring."""
        lists = (found for index in range(len(self)) for found in self.lists(index))
        return {name for hypotheses in lists for name in hypotheses[0].features}

    def order_like(self, names: Iterable[str]) -> None:
        """Put the systems in the order in which they were tuned."""
        names = list(names)
        if set(names) != set(self.outputs):
            missing = ", ".join(name for name in names if name not in self.outputs)
            unknown = ", ".join(name for name in self.outputs if name not in names)
            raise InputError(
                "the weights were tuned for other systems, which are known by file name: "
                f"missing {missing or 'none'}; unknown {unknown or 'none'}"
            )
        self.outputs = {name: self.outputs[name] for name in names}

    def sample(self, size: int) -> list[int]:
        """The indices of at most `size` evenly spread lines; fewer if they would fill memory."""
        affordable = math.ceil(len(self) * _MAX_SAMPLE_CHARACTERS / max(self._characters, 1))
        size = min(size, len(self), affordable)
        return [index * len(self) // size for index in range(size)]

    def lists(self, index: int) -> list[list[Hypothesis]]:
        return [_as_hypotheses(output[index]) for output in self.outputs.values()]

    def pool(self, index: int) -> Pool:
        return Pool(self.lists(index), "" if self.sources is None else self.sources[index])

    def _check_sentence(self, index: int) -> None:
        lists, characters = self.lists(index), 0
        if sum(map(len, lists)) > MAX_HYPOTHESES:
            raise InputError(f"sentence {index + 1} has more than {MAX_HYPOTHESES} hypotheses")
        for name, hypotheses in zip(self.outputs, lists, strict=True):
            place = f"{name}: sentence {index + 1}"
            if not hypotheses:
                raise InputError(f"{place} has no hypothesis")
            for hypothesis in hypotheses:
                _check_text(hypothesis.text, place)
                if not all(map(math.isfinite, (hypothesis.score, *hypothesis.features.values()))):
                    raise InputError(f"{place} has a score that is not a finite number")
                characters += len(hypothesis.text)
        if characters > MAX_POOL_CHARACTERS:
            raise InputError(
                f"the hypotheses of sentence {index + 1} have more than {MAX_POOL_CHARACTERS} "
                "characters in all; use shorter lists"
            )
        self._characters += characters


def _as_hypotheses(line: Line) -> list[Hypothesis]:
    found = [line] if isinstance(line, str) or not isinstance(line, Sequence) else line
    return [item if isinstance(item, Hypothesis) else Hypothesis(item) for item in found]


def _check_is_list(name: str, lines: object) -> None:
    if isinstance(lines, str) or not isinstance(lines, Sized):
        raise InputError(f"{name}: expected a list of lines, found a {type(lines).__name__}")


def _check_text(text: object, place: str) -> None:
    if not isinstance(text, str):
        raise InputError(f"{place} is a {type(text).__name__}, not text")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{place} is longer than {MAX_CHARACTERS} characters")
