"""DeepL's v2 routes for glossaries."""

import asyncio
from typing import Literal

from pydantic import BaseModel, Field
from starlette.responses import Response
from typing_extensions import TypedDict

from tureen.errors import InputError
from tureen.server.api import Api, Call
from tureen.server.glossary_store import Summary
from tureen.server.parameters import Language
from tureen.server.uploads import check_term, glossary_entries

api = Api(
    name="DeepL glossaries",
    description="Terms with fixed translations. They survive restarts, and all keys share them.",
    error_field="message",
)


class NewGlossary(BaseModel):
    name: str = Field(min_length=1, examples=["Shop"])
    source_lang: Language = Field(examples=["en"])
    target_lang: Language = Field(examples=["de"])
    entries: str = Field(
        description="A term and its translation on each line.", examples=["parcel\tSendung"]
    )
    entries_format: Literal["tsv", "csv"] = "tsv"


class GlossaryId(BaseModel):
    glossary_id: str


class GlossaryInfo(TypedDict):
    glossary_id: str
    name: str
    ready: bool
    source_lang: str
    target_lang: str
    creation_time: str
    entry_count: int


class GlossaryList(TypedDict):
    glossaries: list[GlossaryInfo]


class LanguagePair(TypedDict):
    source_lang: str
    target_lang: str


class LanguagePairs(TypedDict):
    supported_languages: list[LanguagePair]


@api.route("POST", "/v2/glossaries", status=201)
async def create(call: Call, given: NewGlossary) -> GlossaryInfo:
    """Create a glossary."""
    pair = (given.source_lang, given.target_lang)
    if pair not in call.service.directions:
        raise InputError(f"this server does not translate {pair[0]} into {pair[1]}")
    check_term(given.name, "name")
    entries = await asyncio.to_thread(glossary_entries, given.entries, given.entries_format, *pair)
    return _info(await asyncio.to_thread(call.service.glossaries.add, given.name, *pair, entries))


@api.route("GET", "/v2/glossaries")
async def list_all(call: Call) -> GlossaryList:
    """List the glossaries, the oldest first."""
    summaries = await asyncio.to_thread(call.service.glossaries.summaries)
    return {"glossaries": [_info(summary) for summary in summaries]}


@api.route("GET", "/v2/glossaries/{glossary_id}")
async def show(call: Call, given: GlossaryId) -> GlossaryInfo:
    """Describe a glossary."""
    return _info(await asyncio.to_thread(call.service.glossaries.summary, given.glossary_id))


@api.route("DELETE", "/v2/glossaries/{glossary_id}", status=204)
async def delete(call: Call, given: GlossaryId) -> Response:
    """Delete a glossary."""
    await asyncio.to_thread(call.service.glossaries.delete, given.glossary_id)
    return Response(status_code=204)


@api.route("GET", "/v2/glossaries/{glossary_id}/entries")
async def entries(call: Call, given: GlossaryId) -> Response:
    """Fetch a glossary's entries as TSV."""
    pairs = await asyncio.to_thread(call.service.glossaries.entries, given.glossary_id)
    return Response("\n".join(map("\t".join, pairs)), media_type="text/tab-separated-values")


@api.route("GET", "/v2/glossary-language-pairs")
async def language_pairs(call: Call) -> LanguagePairs:
    """List the directions for which a glossary can be made."""
    pairs = [LanguagePair(source_lang=s, target_lang=t) for s, t in call.service.directions]
    return {"supported_languages": pairs}


def _info(summary: Summary) -> GlossaryInfo:
    return {
        "glossary_id": summary.id,
        "name": summary.name,
        "ready": True,
        "source_lang": summary.source,
        "target_lang": summary.target,
        "creation_time": summary.created,
        "entry_count": summary.size,
    }
