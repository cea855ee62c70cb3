"""The stages that read corpora and choose from them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from tureen.corpus.filtering import CorpusFilter, FilterSettings
from tureen.corpus.held_out import HeldOut
from tureen.corpus.parallel import batched
from tureen.corpus.preparation import capitalized, detokenized, is_sound, sentences_of, spelled_out
from tureen.corpus.selection import SelectSettings, select_pairs
from tureen.corpus.toy import PARTS, toy_pairs, toy_questions
from tureen.errors import InputError
from tureen.formats.corpora import format_named, open_corpus, read_corpus, whole_pairs
from tureen.formats.dialogues import with_context
from tureen.formats.pairs import Pair
from tureen.formats.records import Reading
from tureen.formats.schema import require_choice, require_positive
from tureen.formats.tables import read_rows
from tureen.recipes.workspace import HELD_OUT, Product, Stage, Summary, Workspace


@dataclass(frozen=True, kw_only=True)
class HoldOut(Stage):
    makes = "held-out set"
    files: tuple[str, ...]

    def input_files(self) -> tuple[str, ...]:
        return self.files

    def run(self, workspace: Workspace) -> Summary:
        held_out = HeldOut()
        for path in map(workspace.input_file, self.files):
            for text in set(self._texts(path, workspace.languages)):
                for language in workspace.languages:
                    held_out.add(text, language)
        held_out.save(workspace.held_out_path())
        return {"files": len(self.files)}

    @staticmethod
    def _texts(path: Path, languages: tuple[str, ...]) -> Iterator[str]:
        """Every field counts, whichever column it is in; sets without references have fewer."""
        kind = format_named(path)
        if kind not in (None, "tsv", "csv"):
            return (text for p in read_corpus(path, languages) for text in (p.source, p.target))
        rows = read_rows(path, None if kind == "csv" else "\t")
        # CoCoA-MT marks its formal words [F]like this[/F].
        return (re.sub(r"\[/?F\]", "", cell) for row in rows for cell in row.cells)


@dataclass(frozen=True, kw_only=True)
class Read(Stage):
    makes = "corpus"
    files: tuple[str, ...]
    language: str | None = None  # for one-language text
    paired: bool = False  # the files are line-aligned, one for each language in turn
    use: str = "train"  # "whole" keeps repeats and held-out sentences; "dev" changes nothing
    detokenize: bool = False
    capitalize: bool = False
    spell_out: bool = False
    context: int = 0  # for chats: how many earlier turns each pair keeps

    def __post_init__(self) -> None:
        require_choice(self, "use", "train", "whole", "dev")
        if self.paired and (self.language or len(self.files) % 2):
            raise InputError("paired needs files in twos, and no language")
        if self.context and (self.context < 0 or self.paired or self.language):
            raise InputError("context is a number of turns, for chat files with translations")

    def needs(self) -> dict[str, Product]:
        return {HELD_OUT: "held-out set"}

    def input_files(self) -> tuple[str, ...]:
        return self.files

    def run(self, workspace: Workspace) -> Summary:
        languages = (self.language,) if self.language else workspace.languages
        reading = Reading(languages=languages)
        groups = batched(map(workspace.input_file, self.files), 2 if self.paired else 1)
        pairs: Iterator[Pair] = chain.from_iterable(self._pairs(g, reading) for g in groups)
        if self.use == "whole":
            pairs = chain.from_iterable(map(sentences_of, map(self._tidied, pairs)))
        elif self.use == "train":
            pairs = iter(dict.fromkeys(self._sound(pairs, workspace.held_out())))
        return {"sentences": workspace.store(self.name, pairs)}

    def _pairs(self, paths: list[Path], reading: Reading) -> Iterator[Pair]:
        pairs = whole_pairs(open_corpus(paths, reading).records)
        if self.context:
            return with_context(paths[0], pairs, self.context, references=self.use != "dev")
        return pairs

    def _sound(self, pairs: Iterator[Pair], held_out: HeldOut) -> Iterator[Pair]:
        for pair in pairs:
            if not held_out.touches(pair):
                for part in map(self._tidied, sentences_of(pair)):
                    if not held_out.touches(part) and (self.language or is_sound(part)):
                        yield part

    def _tidied(self, pair: Pair) -> Pair:
        source, target = pair.source, pair.target
        if self.detokenize:
            source, target = detokenized(source), detokenized(target)
        if self.capitalize:
            source = capitalized(source, pair.source_language)
            target = capitalized(target, pair.target_language)
        if self.spell_out:
            source = spelled_out(source, pair.source_language)
            target = spelled_out(target, pair.target_language)
        return pair._replace(source=source, target=target)


@dataclass(frozen=True, kw_only=True)
class Toy(Stage):
    makes = "corpus"
    part: str
    dialogues: bool = False  # questions whose German pronoun only the turn before decides

    def __post_init__(self) -> None:
        require_choice(self, "part", *PARTS)

    def run(self, workspace: Workspace) -> Summary:
        pairs = toy_questions(self.part) if self.dialogues else toy_pairs(self.part)
        return {"sentences": workspace.store(self.name, pairs)}


@dataclass(frozen=True, kw_only=True)
class _FromCorpora(Stage):
    makes = "corpus"
    corpora: tuple[str, ...]

    def needs(self) -> dict[str, Product]:
        return dict.fromkeys(self.corpora, "corpus")


@dataclass(frozen=True, kw_only=True)
class Filter(_FromCorpora, FilterSettings):
    leftovers = "journal"

    def run(self, workspace: Workspace) -> Summary:
        model = str(workspace.input_file(self.model)) if self.model else None
        judge = CorpusFilter(workspace.languages, replace(self, model=model), workspace.workers)
        journal = workspace.stage_folder(self.name) / self.leftovers
        count = workspace.store(self.name, judge.keep(workspace.stream(*self.corpora), journal))
        return {"sentences": count, **{f"removed as {k}": n for k, n in judge.removed.items()}}


@dataclass(frozen=True, kw_only=True)
class Select(_FromCorpora, SelectSettings):
    like: tuple[str, ...]
    top: int
    language: str | None = None  # for one-language text

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "top")

    def needs(self) -> dict[str, Product]:
        return dict.fromkeys((*self.corpora, *self.like), "corpus")

    def run(self, workspace: Workspace) -> Summary:
        pool, guide = workspace.stream(*self.corpora), workspace.stream(*self.like)
        languages = (self.language,) if self.language else workspace.languages
        chosen = select_pairs(pool, guide, self.top, languages, self, workspace.workers)
        return {"sentences": workspace.store(self.name, chosen)}
