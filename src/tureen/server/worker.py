"""A worker process. It reads calls from standard input and answers each on standard output.

The first message has a function to load each model. Each later one is a function of the models.
"""

import os
import pickle
import signal
import struct
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

from tureen.errors import TureenError
from tureen.server.logs import logger, start_logging
from tureen.server.models import Models
from tureen.server.refusal import Refusal

LENGTH = struct.Struct("!Q")


def frame(message: object) -> bytes:
    """A message for the private pipe between the server and a worker."""
    data = pickle.dumps(message)
    return LENGTH.pack(len(data)) + data


def main() -> None:
    # A service manager signals every process, but only the server knows when the work is done.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    start_logging()
    with os.fdopen(os.dup(1), "wb") as pipe:
        os.dup2(2, 1)  # what a library prints must not land among the answers
        for answer in _answers(_messages(sys.stdin.buffer)):
            pipe.write(frame(answer))
            pipe.flush()


def _messages(pipe: IO[bytes]) -> Iterator[Any]:
    while header := pipe.read(LENGTH.size):
        yield pickle.loads(pipe.read(*LENGTH.unpack(header)))


def _answers(messages: Iterator[Any]) -> Iterator[object]:
    for loaders in messages:
        try:
            models = Models(load() for load in loaders)
            models.warm_up()
        except (TureenError, OSError) as error:
            yield error
            return
        yield models.directions
        for call in messages:
            yield _outcome(partial(call, models))


def _outcome(call: Callable[[], object]) -> object:
    try:
        return call()
    except TureenError as error:
        return error
    except Exception:
        logger.exception("a translation failed")
        return Refusal(500, "the translation failed; the server's log says where")


if __name__ == "__main__":
    main()
