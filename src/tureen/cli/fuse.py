"""`tureen fuse`: Candidate Soups on a file of scored candidates."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from tureen.decoding.fusion import Candidate, fuse
from tureen.errors import InputError
from tureen.formats.files import display_name, open_output
from tureen.formats.nbest import Hypothesis, read_nbest, skips_ids


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help="JSON Lines of candidates, a Marian n-best list with word scores or fairseq-generate "
        "output; - is standard input",
    )
    parser.add_argument(
        "--as-published", action="store_true", help="run the authors' algorithm, faults included"
    )
    parser.add_argument("--json", action="store_true", help="write id, text, tokens and segments")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write to this file")


def run(arguments: argparse.Namespace) -> None:
    name = display_name(arguments.file)
    with open_output(arguments.output) as output:
        lists = read_nbest(arguments.file)
        for index, hypotheses in lists.items():
            try:
                soup = fuse(map(_candidate, hypotheses), as_published=arguments.as_published)
            except InputError as error:
                raise InputError(f"{name}: sentence {index}: {error}") from None
            if arguments.json:
                print(json.dumps({"id": index, **asdict(soup)}, ensure_ascii=False), file=output)
            else:
                print(soup.text, file=output)
    if skips_ids(lists) and not arguments.json:
        print(f"tureen: {name} skips some ids; --json gives each line's id", file=sys.stderr)


def _candidate(hypothesis: Hypothesis) -> Candidate[str]:
    if hypothesis.logprobs is None:
        raise InputError(
            "fusing needs a score for each token (JSON Lines with candidates, Marian's "
            "--word-scores or fairseq's P lines, with subwords not joined); "
            "`tureen combine` works without"
        )
    return Candidate(hypothesis.tokens, hypothesis.logprobs, hypothesis.eos_logprob)
