// The audit: a person checks a random sample, from which the survey corrects the model's errors.

import { call, get, pictureUrl } from "../api.js";
import { field, fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { t } from "../language.js";

const PHOTOS_SHOWN = 120;

export function auditPart(id, open) {
  const path = `/batches/${id}/audit`;
  const element = h("div");
  let batch;

  function drawForm(label, least, selector) {
    const size = h("input", {
      type: "number",
      name: "size",
      min: least,
      max: 100000,
      placeholder: t("automatic"),
      required: least > 1,
    });
    const onsubmit = async (event) => (
      event.preventDefault(),
      render(await call("POST", path, {}, { size: size.valueAsNumber || null }))
    );
    return h("form.row.bottom", { onsubmit }, field(t("sampleSize"), size), h(selector, { name: "draw" }, t(label)));
  }

  function render({ photos, confirmed }) {
    const done = new Set(confirmed);
    const next = photos.findIndex((source) => !done.has(source));
    const check = async (index) => {
      const { run } = await get(`/batches/${id}/items`, { limit: 0 });
      open(
        run,
        { total: photos.length, at: async (place) => photos[place] && { source: photos[place] } },
        index,
        t("auditHint"),
      );
    };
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
      next < 0
        ? h("a.button.primary", { href: `#/survey?batch=${id}` }, icon("survey"), t("auditDone"))
        : h("button.primary", { name: "check", onclick: () => check(next) }, icon("check"), t("checkNext")),
      next < 0 && photos.length < batch.photos && drawForm("drawMore", photos.length + 1, "button"),
    ];
    const undrawn =
      batch.state === "done" && batch.photos
        ? [drawForm("drawSample", 1, "button.primary"), h("small", t("sampleHint"))]
        : h("p.muted", t("auditNeeds"));
    fill(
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
      h(".grid.small", photos.slice(0, PHOTOS_SHOWN).map(photo)),
    );
  }

  return {
    element,
    async refresh(status) {
      batch = status;
      render(await get(path));
    },
  };
}
