"""What all routes share: the workers, the limits and the stores."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TypeVar

from tureen.errors import InputError
from tureen.server.downloads import Downloads
from tureen.server.glossary_store import GlossaryStore
from tureen.server.jobs import StoredGlossaries, Translate
from tureen.server.lanes import Directions, Lane, Loaders
from tureen.server.metrics import Metrics
from tureen.server.models import Models
from tureen.server.settings import Settings
from tureen.translation.translator import Translation

T = TypeVar("T")

# A request above this size, in characters, goes to workers of its own, so that no chat waits for
# a document. An alternative counts as several translations, because it takes a beam search.
LONG = 5000
_PER_TEXT = 20
_PER_ALTERNATIVE = 2
_CONTEXT_DISCOUNT = 20  # context is only skimmed


class Service:
    def __init__(self, settings: Settings, loaders: Loaders) -> None:
        self.settings = settings
        self.glossaries = GlossaryStore(settings.database)
        self.downloads = Downloads()
        self.metrics = Metrics()
        self.directions: Directions = ()
        self._short = Lane(loaders, settings.workers, settings.max_queue, interrupts=False)
        self._long = Lane(loaders, settings.workers, settings.max_queue, interrupts=True)
        self.metrics.watch("short", self._short)
        self.metrics.watch("long", self._long)

    async def start(self) -> None:
        self.directions = await self._short.start()

    async def stop(self) -> None:
        await asyncio.gather(self._short.stop(), self._long.stop())

    async def run(
        self,
        job: Callable[[Models], T],
        texts: Sequence[str],
        context: Sequence[str] = (),
        alternatives: int = 0,
    ) -> T:
        """Have a worker do a job, whose size the other arguments tell."""
        characters, background = sum(map(len, texts)), sum(map(len, context))
        self.check_size(characters + background)
        size = (characters + _PER_TEXT * len(texts)) * (1 + _PER_ALTERNATIVE * alternatives)
        is_long = size + background // _CONTEXT_DISCOUNT > LONG
        return await (self._long if is_long else self._short).run(job)

    async def translate(self, job: Translate) -> list[Translation]:
        results = await self.run(job, job.texts, job.context, job.alternatives)
        self.count(job.texts, results)
        return results

    def count(self, texts: Sequence[str], results: Sequence[Translation]) -> None:
        for text, result in zip(texts, results, strict=True):
            self.metrics.translated(text, result)

    def check_size(self, characters: int) -> None:
        if characters > self.settings.max_characters:
            raise InputError(
                f"the request has more than the limit of {self.settings.max_characters} characters"
            )

    async def find_glossaries(self, ids: Sequence[str]) -> StoredGlossaries | None:
        if not ids:
            return None
        found = [await asyncio.to_thread(self.glossaries.summary, id) for id in ids]
        pairs = {(summary.source, summary.target) for summary in found}
        if len(pairs) > 1:
            raise InputError("the glossaries are for different pairs of languages")
        return StoredGlossaries(self.glossaries.path, tuple(s.id for s in found), *pairs.pop())
