"""What the page needs before it has a batch: its settings, the code for phones, and a look at one photo."""

from typing import Annotated

import cv2
from fastapi import Query, Request
from msgspec import Struct
from starlette.responses import Response

from pomoscope import __version__
from pomoscope.diseases import DISEASES, Disease
from pomoscope.inference.scales import scale_names
from pomoscope.media.frames import VIDEO_SUFFIXES
from pomoscope.media.photos import MAX_BYTES, PHOTO_SUFFIXES, RAW_SUFFIXES
from pomoscope.phrases import LANGUAGES
from pomoscope.phrases.catalogue import Sections, catalogue
from pomoscope.phrases.stored import SENTENCES
from pomoscope.pipeline.photos import result_of
from pomoscope.records import Category, Result, Unit
from pomoscope.report.palette import LESION, disease_colour
from pomoscope.web.access import is_own_user
from pomoscope.web.desk import TheDesk
from pomoscope.web.refusals import RefusalError
from pomoscope.web.routing import FILE_BODY, Router, file_reply
from pomoscope.web.uploads import receive

MEDIA_SUFFIXES = PHOTO_SUFFIXES | VIDEO_SUFFIXES | RAW_SUFFIXES

router = Router("welcome")


class Offer(Struct):
    """A model to choose."""

    name: str
    summary: str
    unit: Unit
    confidence: float
    categories: list[Category]
    limits: list[str]


class About(Struct, kw_only=True):
    version: str
    models: list[Offer]
    scales: list[str]
    diseases: list[Disease]
    colours: dict[str, str]
    lesion_colour: str
    suffixes: list[str]
    upload_limit_bytes: int
    phone_urls: list[str]
    opens_folders: bool


class Texts(Struct):
    catalogues: dict[str, Sections]
    sentences: dict[str, str]


@router.get("/about")
def about(request: Request, desk: TheDesk) -> About:
    """The models, with the default first, the limits on uploads, the table of diseases, and each disease's colour."""
    cards = desk.models.cards
    diseases = {category.disease or category.name for card in cards.values() for category in card.categories}
    return About(
        version=__version__,
        models=[
            Offer(name, c.summary, c.unit, c.detector.confidence, c.categories, c.limits) for name, c in cards.items()
        ],
        scales=scale_names(),
        diseases=list(DISEASES.values()),
        colours={disease: disease_colour(disease) for disease in [*DISEASES, *diseases]},
        lesion_colour=LESION,
        suffixes=sorted(MEDIA_SUFFIXES),
        upload_limit_bytes=desk.upload_limit,
        phone_urls=request.app.state.access.phone_urls(),
        opens_folders=is_own_user(request),
    )


@router.get("/texts")
def texts() -> Texts:
    """The catalogue of phrases in each language, and the codes of the sentences that version 0.2.0 stored."""
    return Texts({language: catalogue(language, with_page=True) for language in LANGUAGES}, SENTENCES)


@router.get("/phone-code", responses=file_reply("image/png"))
def phone_code(request: Request, index: Annotated[int, Query(ge=0)] = 0) -> Response:
    """A QR code of one of `phone_urls`."""
    urls = request.app.state.access.phone_urls()
    if index >= len(urls):
        raise RefusalError(
            404, "no_address", "There is no such address. Start the page with: pomoscope serve --network", "index"
        )
    code = cv2.QRCodeEncoder.create().encode(urls[index]).repeat(8, 0).repeat(8, 1)
    return Response(
        cv2.imencode(".png", code)[1].tobytes(), headers={"cache-control": "no-store"}, media_type="image/png"
    )


@router.post("/analyse", openapi_extra=FILE_BODY)
async def analyse_photo(
    request: Request,
    desk: TheDesk,
    model: str | None = None,
    confidence: Annotated[float | None, Query(ge=0, le=1)] = None,
) -> Result:
    """The findings in one photo, sent as the body. Nothing is kept."""
    async with receive(request, desk.workspace.scratch, min(desk.upload_limit, MAX_BYTES)) as path:

        def look() -> Result:
            analyser = desk.models.analyser(model)
            photo = analyser.read(path, name="The photo")
            return result_of("photo", photo, analyser(photo, confidence))

        return await desk.decoding(look)
