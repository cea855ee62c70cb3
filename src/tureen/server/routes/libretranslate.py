"""LibreTranslate's routes."""

import asyncio
import re
from pathlib import PurePosixPath
from typing import Annotated, NotRequired
from urllib.parse import quote

from pydantic import BaseModel, Field
from starlette.responses import Response
from typing_extensions import TypedDict

from tureen.errors import InputError
from tureen.server.api import Api, Call
from tureen.server.downloads import Download
from tureen.server.jobs import Detect, Translate, TranslateAndDetect
from tureen.server.parameters import File, Language, Texts, unless_auto
from tureen.server.uploads import FILE_FORMATS, decode_file, encode_file
from tureen.text.languages import language_name
from tureen.translation.engine import Formality
from tureen.translation.results import Detection
from tureen.translation.translator import MAX_ALTERNATIVES, Format

api = Api(
    name="LibreTranslate",
    description="For clients and plug-ins that speak to LibreTranslate.",
    status_without_key=400,
)

_TYPING_PAUSE_MS = 100
_LEAST_LISTED = 0.01  # probability


class Direction(BaseModel):
    source: Language = Field(description="A language code, or `auto`.", examples=["auto"])
    target: Language = Field(description="A language code.", examples=["de"])
    formality: Formality | None = Field(None, description="Sie or du. Not in LibreTranslate.")


class Query(BaseModel):
    q: str | Texts = Field(description="A text or a list.", examples=["Where is my parcel?"])

    def texts(self) -> list[str]:
        if not self.q:
            raise InputError("the parameter q is empty")
        return [self.q] if isinstance(self.q, str) else self.q


class TranslateParameters(Direction, Query):
    format: Format = "text"
    alternatives: Annotated[int, Field(le=MAX_ALTERNATIVES)] = 0


class FileParameters(Direction):
    file: File = Field(description=f"Its name ends in {', '.join(FILE_FORMATS)}.")


class DownloadParameters(BaseModel):
    name: str = Field(description="As `translatedFileUrl` gives it.")


class Detected(TypedDict):
    confidence: Annotated[float, Field(description="0 to 100.")]
    language: str


class Translated(TypedDict):
    """If `q` is a list, each field is a list with an item for each text."""

    translatedText: str | list[str]
    detectedLanguage: NotRequired[Detected | list[Detected]]
    alternatives: NotRequired[list[str] | list[list[str]]]


class TranslatedFile(TypedDict):
    translatedFileUrl: str


class Named(TypedDict):
    code: str
    name: str


class Offered(Named):
    targets: list[str]


class FrontendSettings(TypedDict):
    charLimit: int
    frontendTimeout: int
    apiKeys: bool
    keyRequired: bool
    suggestions: bool
    filesTranslation: bool
    supportedFilesFormat: list[str]
    language: dict[str, Named]


@api.route("POST", "/translate")
async def translate(call: Call, given: TranslateParameters) -> Translated:
    """Translate a text or a list of texts.

    A text in a language that no model covers is refused. In a list it comes back unchanged, and
    `detectedLanguage` names its language.
    """
    job = Translate(
        texts=given.texts(),
        source=unless_auto(given.source),
        target=given.target,
        format=given.format,
        formality=given.formality,
        alternatives=max(given.alternatives, 0),
    )
    results, detections = await call.service.run(
        TranslateAndDetect(job), job.texts, alternatives=job.alternatives
    )
    call.service.count(job.texts, results)
    is_one = isinstance(given.q, str)
    texts = [result.text for result in results]
    reply: Translated = {"translatedText": texts[0] if is_one else texts}
    if detections:
        found = [_detected(d, result.source) for d, result in zip(detections, results, strict=True)]
        reply["detectedLanguage"] = found[0] if is_one else found
    if job.alternatives:
        others = [list(result.alternatives) for result in results]
        reply["alternatives"] = others[0] if is_one else others
    return reply


@api.route("POST", "/detect")
async def detect(call: Call, given: Query) -> list[Detected]:
    """Name the likeliest languages of a text, the best first."""
    text = "\n".join(given.texts())
    (found,) = await call.service.run(Detect([text]), [], context=[text])
    others = [code for code, share in found.probabilities.items() if share >= _LEAST_LISTED]
    return [_detected(found, code) for code in dict.fromkeys([found.language, *others])]


@api.route("GET POST", "/languages", is_open=True)
async def languages(call: Call) -> list[Offered]:
    """List the languages, each with those that it can be translated into."""
    directions = call.service.directions
    targets: dict[str, list[str]] = {code: [] for pair in directions for code in pair}
    for source, target in directions:
        targets[source].append(target)
    return [{**_named(code), "targets": targets[code]} for code in sorted(targets)]


@api.route("GET", "/frontend/settings", is_open=True)
async def frontend_settings(call: Call) -> FrontendSettings:
    """Tell a user interface the limits and the default languages."""
    settings, directions = call.service.settings, call.service.directions
    source, target = min(directions, key=lambda pair: (pair[0] != "en", pair[1] != "de"))
    return {
        "charLimit": settings.max_characters,
        "frontendTimeout": _TYPING_PAUSE_MS,
        "apiKeys": bool(settings.api_keys),
        "keyRequired": bool(settings.api_keys),
        "suggestions": False,
        "filesTranslation": True,
        "supportedFilesFormat": list(FILE_FORMATS),
        "language": {"source": _named(source), "target": _named(target)},
    }


@api.route("POST", "/translate_file")
async def translate_file(call: Call, given: FileParameters) -> TranslatedFile:
    """Translate a text, Markdown or HTML file, and say where to fetch the result."""
    service = call.service
    name = PurePosixPath(given.file.name.replace("\\", "/"))
    format = FILE_FORMATS.get(name.suffix.lower())
    if format is None:
        raise InputError(f"file: its name must end in one of {', '.join(FILE_FORMATS)}")
    text = await asyncio.to_thread(decode_file, given.file, service.settings.max_characters)
    job = Translate(
        texts=[text],
        source=unless_auto(given.source),
        target=given.target,
        format=format,
        formality=given.formality,
    )
    (result,) = await service.translate(job)
    stem = re.sub(r"[^\w .-]", "_", name.stem[:100])
    content = encode_file(result.text, format, given.file)
    id = service.downloads.add(Download(f"{stem}_{result.target}{name.suffix}", content))
    return {"translatedFileUrl": f"{call.request.base_url}download_file/{id}{name.suffix}"}


@api.route("GET", "/download_file/{name}", is_open=True)
async def download_file(call: Call, given: DownloadParameters) -> Response:
    """Fetch a translated file."""
    download = call.service.downloads.get(given.name.partition(".")[0])
    name = quote(download.name)
    naming = f'filename="{name}"' if name == download.name else f"filename*=UTF-8''{name}"
    headers = {
        "Content-Disposition": f"attachment; {naming}",
        "Cache-Control": "no-store",
        # An uploaded page must never run as one of this server's own.
        "Content-Security-Policy": "sandbox",
        "X-Content-Type-Options": "nosniff",
    }
    is_html = FILE_FORMATS[PurePosixPath(download.name).suffix.lower()] == "html"
    return Response(download.content, 200, headers, "text/html" if is_html else "text/plain")


def _detected(detection: Detection, language: str) -> Detected:
    percent = round(100 * detection.probabilities.get(language, 0.0), 1)
    return {"confidence": percent, "language": language}


def _named(code: str) -> Named:
    return {"code": code, "name": language_name(code)}
