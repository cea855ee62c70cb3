"""Checks what `combine` and `tune` are given, and pools it line by line."""

from collections.abc import Iterable, Mapping, Sequence, Sized

from tureen.combination.pool import Pool
from tureen.errors import InputError
from tureen.formats.nbest import Hypothesis, check_aligned

# For each sentence, a system's translation or its n-best list.
Output = Sequence[str | Sequence[str | Hypothesis]]
Systems = Mapping[str, Output] | Sequence[Output]

MAX_CHARACTERS = 10_000  # in one hypothesis
MAX_HYPOTHESES = 1000  # for one sentence, from all systems


class Inputs:
    """Line-aligned outputs. Systems that come as a list are named "0", "1" and so on."""

    def __init__(self, systems: Systems, sources: Sequence[str] | None) -> None:
        if not isinstance(systems, Mapping):
            systems = {str(index): output for index, output in enumerate(systems)}
        if not systems:
            raise InputError("there are no systems to combine")
        self.outputs = dict(systems)
        self.sources = sources
        for name, output in self.outputs.items():
            self.check_lines(name, output)
        if sources is not None:
            self.check_lines("the source", sources)
        for index in range(len(self)):
            self._check_sizes(index)

    def __len__(self) -> int:
        return len(next(iter(self.outputs.values())))

    @property
    def names(self) -> list[str]:
        return list(self.outputs)

    def check_lines(self, name: str, lines: Sized) -> None:
        if isinstance(lines, str) or not isinstance(lines, Sized):
            raise InputError(f"{name}: expected a list of lines, found a {type(lines).__name__}")
        if len(lines) != len(self):
            check_aligned({**self.outputs, name: lines})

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
        """The indices of at most `size` evenly spread lines."""
        size = min(size, len(self))
        return [index * len(self) // size for index in range(size)]

    def lists(self, index: int) -> list[list[Hypothesis]]:
        found = (output[index] for output in self.outputs.values())
        return [
            [Hypothesis(h) if isinstance(h, str) else h for h in hypotheses]
            for hypotheses in ([line] if isinstance(line, str) else line for line in found)
        ]

    def pool(self, index: int) -> Pool:
        return Pool(self.lists(index), "" if self.sources is None else self.sources[index])

    def _check_sizes(self, index: int) -> None:
        lists = self.lists(index)
        if sum(map(len, lists)) > MAX_HYPOTHESES:
            raise InputError(f"sentence {index + 1} has more than {MAX_HYPOTHESES} hypotheses")
        for name, hypotheses in zip(self.outputs, lists, strict=True):
            if not hypotheses:
                raise InputError(f"{name}: sentence {index + 1} has no hypothesis")
            if any(len(hypothesis.text) > MAX_CHARACTERS for hypothesis in hypotheses):
                raise InputError(
                    f"{name}: sentence {index + 1} is longer than {MAX_CHARACTERS} characters"
                )
