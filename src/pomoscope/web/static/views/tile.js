// A photo in a grid, with its boxes and what was found on it.

import { pictureUrl } from "../api.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { fileError, number, t } from "../language.js";
import { shapes, tags } from "../marks.js";

export function caption(result) {
  if (result.status === "error") return h("span.warn", fileError(result));
  if (result.unassessed) return h("span.warn", t(`unassessed_${result.unassessed}`));
  return h("span.tags", result.findings.length ? tags(result.findings) : h("span.muted", t("empty")));
}

/** `more` stands between the findings and the name. */
export function tile(id, { result, review }, onclick, more) {
  const failed = result.status === "error";
  const picture = () => [
    h("img", { src: pictureUrl(id, result, "thumbnail"), alt: "", loading: "lazy" }),
    shapes(result, null, "xMidYMid slice"),
  ];
  const moment = result.frame != null && ` · ${t("atSeconds", { s: number(result.time_s, 1) })}`;
  return h(
    "button.tile",
    { onclick, title: result.source },
    h(
      failed ? ".thumb.warn" : ".thumb",
      failed ? icon("warning") : picture(),
      ["edited", "confirmed"].includes(review) &&
        h(`span.badge.${review}`, icon(review === "edited" ? "edit" : "check"), t(review)),
    ),
    h(".caption", caption(result), more, h("small.name", h("bdi", result.source, moment))),
  );
}
