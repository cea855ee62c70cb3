"""tureen serve"""

import argparse
from copy import copy
from functools import partial
from pathlib import Path

from tureen.cli import options
from tureen.server.keys import checked_key, read_keys
from tureen.server.settings import Settings, default_database

BUNDLED = "bundled"  # the --model that names the bundled one beside others


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default=Settings.host, help="default: %(default)s")
    parser.add_argument(
        "--port", type=int, default=Settings.port, help="default: %(default)s; 0 takes a free one"
    )
    for flag, default, meaning in (
        ("--workers", Settings.workers, "processes that translate; one for each core is fastest"),
        ("--max-characters", Settings.max_characters, "the most text in one request"),
        ("--max-queue", Settings.max_queue, "requests that may wait for a worker"),
    ):
        parser.add_argument(
            flag, type=int, default=default, metavar="N", help=f"{meaning} (default: {default})"
        )
    parser.add_argument(
        "--api-key", action="append", default=[], metavar="KEY", help="may be repeated"
    )
    parser.add_argument(
        "--api-key-file", type=Path, metavar="FILE", help="a key on each line; hidden from `ps`"
    )
    parser.add_argument(
        "--database",
        type=Path,
        metavar="FILE",
        help="where DeepL glossaries are kept (default: ~/.local/share/tureen/glossaries.sqlite3)",
    )
    parser.add_argument(
        "--access-log", action="store_true", help="log each request's route, status and time"
    )
    options.add_wording_options(parser)
    options.add_model_options(parser, several=True)
    parser.epilog = (
        "The first model that has a direction serves it. "
        f"Among several, --model {BUNDLED} names the bundled one."
    )


def run(arguments: argparse.Namespace) -> None:
    from tureen.server.glossary_store import GlossaryStore
    from tureen.server.run import serve
    from tureen.translation.glossary import Glossary, Memory

    keys = [checked_key(key, "--api-key") for key in arguments.api_key]
    keys += read_keys(arguments.api_key_file) if arguments.api_key_file else []
    settings = Settings(
        host=arguments.host,
        port=arguments.port,
        workers=arguments.workers,
        api_keys=tuple(keys),
        database=arguments.database or default_database(),
        max_characters=arguments.max_characters,
        max_queue=arguments.max_queue,
        access_log=arguments.access_log,
    )
    # The default file waits for the first glossary, so that a read-only home is no obstacle.
    GlossaryStore(settings.database).check(create=arguments.database is not None)

    # Read once, so that a worker that starts later cannot find other entries than the rest.
    flags = copy(arguments)
    flags.glossary = arguments.glossary and Glossary.read(arguments.glossary)
    flags.memory = arguments.memory and Memory.read(arguments.memory)
    flags.model = None
    models = [None if model == BUNDLED else model for model in arguments.model or [BUNDLED]]
    serve(settings, [partial(options.make_translator, flags, model) for model in models])
