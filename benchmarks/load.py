"""Puts `tureen serve` under load on loopback, and prints the figures of docs/serving.md.

DATA holds chat/bcontrast/test1_corpus.json, whose turns the clients send, and mono/sgd.en.txt.gz,
from which the long messages are made. Other flags go to `tureen serve`. Needs Linux's /proc.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from itertools import accumulate, cycle, islice, takewhile
from pathlib import Path
from statistics import quantiles
from threading import Thread
from typing import NamedTuple

from tureen.formats.chats import read_chat
from tureen.formats.files import read_lines
from tureen.text.sentences import split_sentences

LANGUAGES = {"agent": ("en", "de"), "customer": ("de", "en")}
STAGES = 10  # memory is read after each
TIMEOUT_SECONDS = 3600


class Message(NamedTuple):
    q: str
    source: str = "en"
    target: str = "de"


class Answer(NamedTuple):
    message: Message
    text: str | None  # None after an error
    seconds: float


class Server(NamedTuple):
    pid: int
    port: int

    def ask(self, messages: Sequence[Message]) -> list[Answer]:
        """One client, which sends each message when it has the last one's answer."""
        answers = []
        with closing(HTTPConnection("127.0.0.1", self.port, TIMEOUT_SECONDS)) as connection:
            for message in messages:
                body, start = json.dumps(message._asdict()).encode(), time.perf_counter()
                try:
                    connection.request("POST", "/translate", body)
                    text = json.load(connection.getresponse()).get("translatedText")
                except (OSError, HTTPException, ValueError):
                    text = None
                    connection.close()
                answers.append(Answer(message, text, time.perf_counter() - start))
        return answers

    def _statistics(self) -> Iterator[list[str]]:
        """The fields of /proc/PID/stat from the third on, for the server and then each worker."""
        children = Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()
        for pid in (self.pid, *children):
            yield Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()

    def megabytes(self) -> float:
        pages = sum(int(fields[21]) for fields in self._statistics())
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6

    def cpu_seconds(self) -> tuple[float, float]:
        """Of the HTTP process, and of the workers."""
        tick = 1 / os.sysconf("SC_CLK_TCK")
        own, *workers = ((int(f[11]) + int(f[12])) * tick for f in self._statistics())
        return own, sum(workers)


@contextmanager
def running(flags: Sequence[str]) -> Iterator[Server]:
    command = [sys.executable, "-m", "tureen", "serve", *flags, "--host=127.0.0.1", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            for line in (log := process.stderr or []):
                if found := re.search(r"http://127\.0\.0\.1:(\d+)", line):
                    Thread(target=sys.stderr.writelines, args=[log]).start()
                    yield Server(process.pid, int(found[1]))
                    return
                print(line, end="", file=sys.stderr)
            raise SystemExit("the server did not start")
        finally:
            process.terminate()
            process.wait()


def report(title: str, answers: Sequence[Answer], seconds: float) -> None:
    percentiles = quantiles((1000 * answer.seconds for answer in answers), n=100)
    print(
        f"{title}: {len(answers)} requests, {sum(a.text is None for a in answers)} errors, "
        f"{len(answers) / seconds:.0f} a second, "
        f"p50 {percentiles[49]:.1f} ms, p99 {percentiles[98]:.1f} ms",
        flush=True,
    )


def chat_load(server: Server, data: Path, clients: int, requests: int) -> bool:
    turns = read_chat(data / "chat" / "bcontrast" / "test1_corpus.json").turns
    messages = [Message(turn.text, *LANGUAGES[turn.speaker]) for turn in turns][:requests]
    start = time.perf_counter()
    alone = server.ask(messages)
    report("1 client", alone, time.perf_counter() - start)

    work = list(islice(cycle(messages), requests))
    random.Random(1).shuffle(work)
    answers: list[Answer] = []
    memory, before, start = [server.megabytes()], server.cpu_seconds(), time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        for stage in (work[index::STAGES] for index in range(STAGES)):
            for share in pool.map(server.ask, [stage[n::clients] for n in range(clients)]):
                answers += share
            memory.append(server.megabytes())
    report(f"{clients} clients", answers, time.perf_counter() - start)

    expected = {answer.message: answer.text for answer in alone}
    wrong = sum(a.text is None or a.text != expected[a.message] for a in answers)
    http, workers = (
        1000 * (now - then) / requests
        for now, then in zip(server.cpu_seconds(), before, strict=True)
    )
    print(f"  answers unlike the lone client's: {wrong}")
    print(f"  CPU for each request: {workers:.2f} ms translating, {http:.2f} ms for HTTP")
    print(f"  memory in MB, from the warm-up on: {' '.join(f'{size:.0f}' for size in memory)}")
    return not wrong


def long_messages(server: Server, data: Path) -> bool:
    # No sentence twice: a message's repeats are translated once, which favours the longer one.
    lines = islice(read_lines(data / "mono" / "sgd.en.txt.gz"), 60_000)
    sentences = sorted({part.strip() for line in lines for part in split_sentences(line, "en")})
    random.Random(1).shuffle(sentences)
    costs = {}
    for size in (20_000, 100_000, 1_000_000):  # the first starts the worker
        ends = accumulate(len(sentence.encode()) + 1 for sentence in sentences)
        count = sum(1 for _ in takewhile(size.__ge__, ends))
        before = sum(server.cpu_seconds())
        (answer,) = server.ask([Message("\n".join(sentences[:count]))])
        costs[size] = answer.seconds, sum(server.cpu_seconds()) - before
        print(
            f"{len(answer.message.q.encode()) / 1000:.0f} kB: {answer.seconds:.1f} s, "
            f"{costs[size][1]:.1f} s of CPU, {server.megabytes():.0f} MB",
            flush=True,
        )
        if answer.text is None or answer.text.count("\n") != count - 1:
            print("  failed, or lost a line")
            return False
    wall, cpu = (long / short for long, short in zip(costs[1_000_000], costs[100_000], strict=True))
    print(f"1 MB against 100 kB: {wall:.1f} times as long, {cpu:.1f} times the CPU")
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--requests", type=int, default=20_000)
    parser.add_argument("--only", choices=("chat", "long"))
    arguments, flags = parser.parse_known_args()
    passed = True
    with running(flags) as server:
        if arguments.only != "long":
            passed &= chat_load(server, arguments.data, arguments.clients, arguments.requests)
        if arguments.only != "chat":
            passed &= long_messages(server, arguments.data)
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
