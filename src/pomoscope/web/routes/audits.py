"""Auditing a random sample of a batch's photos."""

from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from msgspec import Meta, Struct

from pomoscope.web.desk import TheBatch, TheDesk
from pomoscope.web.routing import Router, json_body

if TYPE_CHECKING:
    from pomoscope.surveys.audit import AuditProgress

router = Router("audits")


class Draw(Struct, forbid_unknown_fields=True):
    """By default, 15 photos for each block and date."""

    size: Annotated[int, Meta(ge=1, le=100_000)] | None = None


class AuditSample(Struct):
    """Photos to check in this order, those of them that are confirmed, and how far each block and date has come."""

    photos: list[str] = []
    confirmed: list[str] = []
    visits: list[dict[str, Any]] = []


@router.get("/batches/{batch_id}/audit")
async def read_audit(desk: TheDesk, batch: TheBatch) -> AuditSample:
    """The random sample, which is empty until one is drawn."""
    from pomoscope.surveys.audit import audit_progress

    return await desk.exporting(lambda: _sample(audit_progress(batch.results)))


@router.post("/batches/{batch_id}/audit")
async def draw_audit(desk: TheDesk, batch: TheBatch, body: Annotated[Draw, json_body(Draw)]) -> AuditSample:
    """Draw photos for a person to check, from which surveys correct their figures. A sample only ever grows."""
    from pomoscope.surveys import audit

    return await desk.exporting(lambda: _sample(audit.draw_audit(batch.whole(), body.size)))


def _sample(progress: "AuditProgress | None") -> AuditSample:
    if not progress:
        return AuditSample()
    return AuditSample(progress.photos, progress.checked, msgspec.to_builtins(progress.visits))
