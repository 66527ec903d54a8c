// The audit: a person checks a random sample, from which the survey corrects the model's errors.

import { batchPath, call, get, pictureUrl } from "../api.js";
import { field, h, once, refill } from "../dom.js";
import { icon } from "../icons.js";
import { number, t } from "../language.js";
import { table } from "./table.js";

const PHOTOS_SHOWN = 120;

export function auditPart(id, host) {
  const path = `${batchPath(id)}/audit`;
  const element = h("div");
  let batch;

  const draw = async (size) => render(await call("POST", path, {}, { size }));

  function drawForm(label, least, selector) {
    const size = h("input", {
      type: "number",
      name: "size",
      min: least,
      max: 100000,
      placeholder: t("automatic"),
      required: least > 1,
    });
    const onsubmit = once(() => draw(size.valueAsNumber || null));
    return h("form.row.bottom", { onsubmit }, field(t("sampleSize"), size), h(selector, { name: "draw" }, t(label)));
  }

  function render({ photos, confirmed, visits }) {
    const done = new Set(confirmed);
    const next = photos.findIndex((source) => !done.has(source));
    const short = visits.filter((visit) => !visit.enough);
    const check = (index) => host.open({ source: photos[index] });
    const photo = (source, index) =>
      h(
        "button.tile",
        {
          title: source,
          "aria-label": source,
          disabled: !done.has(source) && index !== next,
          onclick: () => check(index),
        },
        h(
          ".thumb",
          h("img", { src: pictureUrl(id, { source }, "thumbnail"), alt: "", loading: "lazy" }),
          done.has(source) ? h("span.badge.confirmed", icon("check")) : h("span.badge", index + 1),
        ),
      );
    const drawn = [
      h("p.figure", t("auditProgress", { done: done.size, n: photos.length })),
      h("progress", { value: done.size, max: photos.length, "aria-label": t("audit") }),
      next < 0 && short.length > 0 && h("p.notice", t("auditShort", { n: short.length, of: visits.length })),
      next < 0 &&
        short.length > 0 &&
        h("button.primary", { name: "topUp", onclick: once(() => draw(null)) }, t("auditTopUp")),
      next < 0
        ? h(
            short.length ? "a.button" : "a.button.primary",
            { href: `#/survey?batch=${id}` },
            icon("survey"),
            t("auditDone"),
          )
        : h("button.primary", { name: "check", onclick: () => check(next) }, icon("check"), t("checkNext")),
      next < 0 && photos.length < batch.photos && drawForm("drawMore", photos.length + 1, "button"),
    ];
    const undrawn =
      batch.state === "done" && batch.photos
        ? [drawForm("drawSample", 1, "button.primary"), h("small", t("sampleHint"))]
        : h("p.muted", t("auditNeeds"));
    refill(
      element,
      h(
        ".split",
        h(
          "section.card",
          h("h2", t("auditTitle")),
          h("p", t("auditLead")),
          h(
            "ol",
            ["auditStep1", "auditStep2", "auditStep3"].map((step) => h("li", t(step))),
          ),
        ),
        h("section.card.stack", photos.length ? drawn : undrawn),
      ),
      visits.length > 1 &&
        h(
          ".under",
          table(visits, [
            ["block", (visit) => visit.block ?? "–"],
            ["date", (visit) => visit.date ?? "–"],
            ...["photos", "drawn", "checked"].map((key) => [key, (visit) => number(visit[key]), true]),
            ["audit", (visit) => (visit.enough ? t("enough") : h("span.warn", t("notEnough")))],
          ]),
        ),
      h(".grid.small", photos.slice(0, PHOTOS_SHOWN).map(photo)),
    );
  }

  return {
    element,
    hint: t("auditHint"),
    reel: async () => (await get(path)).photos.map((source) => ({ source })),
    async refresh(status) {
      batch = status;
      render(await get(path));
    },
  };
}
