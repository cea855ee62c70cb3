"""Runs OpusFilter with the rules that correspond to Tureen's five.

OpusFilter 3.3 needs py3langid 0.3, so it goes in a virtual environment of its own.
"""

import json
from pathlib import Path

from tureen.formats.files import read_lines

_FILTERS = [  # the cheap ones first, as in Tureen
    {"LengthFilter": {"min_length": 1, "max_length": 100}},
    {"LengthRatioFilter": {"threshold": 2.5}},
    {"LongWordFilter": {"threshold": 41}},
    {"RegExpFilter": {"regexps": r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffd]"}},
    {"AlphabetRatioFilter": {"threshold": 0.5, "exclude_whitespace": True}},
    {"HtmlTagFilter": {}},
    {"SimilarityFilter": {"threshold": 0.8}},
    {"LangidFilter": {"languages": ["en", "de"]}},
]


def write_sides(folder: Path, pairs: list[tuple[str, str]]) -> list[Path]:
    paths = [folder / "corpus.en", folder / "corpus.de"]
    for path, texts in zip(paths, zip(*pairs, strict=True), strict=True):
        path.write_text("\n".join(texts) + "\n", encoding="utf-8")
    return paths


def opusfilter_command(program: Path, folder: Path) -> list[str]:
    """The command that filters what `write_sides` put in a folder."""
    corpus, distinct, kept = ([f"{n}.en", f"{n}.de"] for n in ("corpus", "distinct", "kept"))
    steps = [
        {"type": "remove_duplicates", "parameters": {"inputs": corpus, "outputs": distinct}},
        {
            "type": "filter",
            "parameters": {"inputs": distinct, "outputs": kept, "filters": _FILTERS},
        },
    ]
    config = folder / "opusfilter.yaml"  # JSON is YAML
    config.write_text(json.dumps({"common": {"output_directory": str(folder)}, "steps": steps}))
    return [str(program), "--overwrite", str(config)]


def opusfilter_output(folder: Path) -> set[tuple[str, str]]:
    return set(zip(read_lines(folder / "kept.en"), read_lines(folder / "kept.de"), strict=True))
