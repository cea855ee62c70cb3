"""Worker processes, and the queue in front of them."""

import asyncio
import os
import pickle
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from tureen.server.logs import logger
from tureen.server.models import Models
from tureen.server.refusal import Refusal
from tureen.server.worker import LENGTH, frame
from tureen.translation.translator import Translator

T = TypeVar("T")
Loaders = Sequence[Callable[[], Translator]]  # one for each model, and picklable
Directions = tuple[tuple[str, str], ...]


class Worker:
    """One process, which is started when it is needed and again if it has died."""

    def __init__(self, loaders: Loaders) -> None:
        self._loaders = loaders
        self._process: asyncio.subprocess.Process | None = None

    async def start(self) -> Directions:
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "tureen.server.worker"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # out of reach of the terminal's Ctrl-C
        )
        answer = await self._exchange(self._loaders)
        if isinstance(answer, Exception):
            await self.stop()
            raise answer
        return answer

    async def run(self, call: Callable[[Models], T]) -> T:
        if self._process is None or self._process.returncode is not None:
            try:
                await self.start()
            except Exception as error:
                logger.error("cannot start a worker: %s", error)  # it has seen no request yet
                raise Refusal(503, "cannot start a worker; the server's log says why") from None
        answer = await self._exchange(call)
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            if process.returncode is None:
                process.kill()  # it has nothing to save
            await process.communicate()

    async def _exchange(self, message: object) -> Any:
        process = self._process
        assert process and process.stdin and process.stdout
        try:
            process.stdin.write(frame(message))
            await process.stdin.drain()
            (length,) = LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
            return pickle.loads(await process.stdout.readexactly(length))
        except (asyncio.IncompleteReadError, ConnectionError):
            logger.error("worker %d ended with status %d", process.pid, await process.wait())
            raise Refusal(503, "a worker ended unexpectedly; try again") from None
        except asyncio.CancelledError:
            await self.stop()
            raise


class Lane:
    """Gives each call to a free worker, first come first served.

    If its caller is cancelled, a waiting call is dropped. A running one is left to finish, unless
    the lane `interrupts`: that ends the worker, and pays only where calls are long.
    """

    def __init__(self, loaders: Loaders, size: int, max_queue: int, *, interrupts: bool) -> None:
        self._workers = [Worker(loaders) for _ in range(size)]
        self._idle = list(self._workers)  # a stack, so that no more are started than are needed
        self._turns = asyncio.Semaphore(size)
        self._running: set[asyncio.Task[Any]] = set()
        self._max_queue, self._interrupts = max_queue, interrupts
        self.waiting = 0

    @property
    def busy(self) -> int:
        return len(self._running)

    async def start(self) -> Directions:
        """Start every worker now. The first goes alone, as it may have a model to convert."""
        first, *others = self._workers
        directions = await first.start()
        await asyncio.gather(*(worker.start() for worker in others))
        return directions

    async def run(self, call: Callable[[Models], T]) -> T:
        if self._turns.locked() and self.waiting >= self._max_queue:
            raise Refusal(429, f"the server is busy and its queue of {self._max_queue} is full")
        self.waiting += 1
        try:
            await self._turns.acquire()
        finally:
            self.waiting -= 1
        worker = self._idle.pop()

        def release(task: asyncio.Task[T]) -> None:
            self._running.remove(task)
            self._idle.append(worker)
            self._turns.release()

        task = asyncio.create_task(worker.run(call))
        self._running.add(task)
        task.add_done_callback(release)
        return await (task if self._interrupts else asyncio.shield(task))

    async def stop(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        for worker in self._workers:
            await worker.stop()
