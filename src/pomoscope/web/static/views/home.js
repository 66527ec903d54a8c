// The first view: somewhere to drop photos, and the batches so far.

import { call, get, pictureUrl } from "../api.js";
import { field, fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { moment, t } from "../language.js";
import { chooser } from "../picking.js";
import { poll } from "../polling.js";
import { commonFolder, send, sift, withoutFolder } from "../sending.js";
import { chosen, settingsForm } from "../settings.js";

export const titleOf = (batch) => batch.name || (batch.rendered ? t("renderedOrchard") : moment(batch.created_at));

export const contentsOf = (batch) =>
  [batch.photos && t("photoCount", { n: batch.photos }), batch.videos && t("videoCount", { n: batch.videos })].filter(
    Boolean,
  );

/** Make a batch for the files and go to it. A lone folder gives it its name. */
export async function startBatch(files, name = "", keepFolders = false) {
  const { media, skipped } = sift(files);
  const folder = keepFolders ? "" : commonFolder(media);
  const batch = await call("POST", "/batches", {}, { ...chosen, name: name || folder.slice(0, 200) });
  const sending = send(batch.id, folder && !name ? withoutFolder(media) : media, skipped);
  location.hash = `#/batch/${batch.id}${media.length === 1 ? "?single" : ""}`;
  await sending;
}

async function startRendered() {
  const batch = await call("POST", "/batches", {}, { ...chosen, rendered: true });
  await call("POST", `/batches/${batch.id}/analysis`);
  location.hash = `#/batch/${batch.id}`;
}

const card = (batch) =>
  h(
    "a.tile",
    { href: `#/batch/${batch.id}` },
    h(
      ".thumb",
      batch.cover
        ? h("img", { src: pictureUrl(batch.id, batch.cover, "thumbnail"), alt: "", loading: "lazy" })
        : icon("photos"),
      batch.state !== "done" && h("span.badge", t(batch.state === "empty" ? "noFile" : batch.state)),
    ),
    h(
      ".caption",
      h("b", titleOf(batch)),
      h("small", [...contentsOf(batch), batch.model].join(" · ")),
      (batch.name || batch.rendered) && h("small", moment(batch.created_at)),
    ),
  );

export function homeView(element, signal) {
  const name = h("input", { name: "name", maxlength: 200, placeholder: t("nameExample") });
  const drop = (files) => startBatch(files, name.value.trim());
  const earlier = h("section");
  fill(
    element,
    h(".heading", h("h1", t("homeTitle")), h("p.lead", t("homeLead"))),
    h(
      ".split",
      h(
        "section.drop",
        h(".emblem", icon("leaf")),
        h("h2.no-touch", t("dropHere")),
        h("h2.touch", t("takeOrChoose")),
        h("p.muted", t("photoAdvice")),
        h(
          ".row.centre",
          chooser("capture", "button.primary.touch", (files) => startBatch(files, name.value.trim(), true)),
          chooser("files", "button.primary.second-on-touch", drop),
          chooser("folder", "button.no-touch", drop),
        ),
        h("button.link", { name: "rendered", onclick: startRendered }, t("tryRendered")),
      ),
      h("section.card.stack", settingsForm(), field(t("name"), name)),
    ),
    earlier,
  );
  let shown;
  poll(
    signal,
    async () => {
      const batches = await get("/batches");
      if (shown !== (shown = JSON.stringify(batches)))
        fill(earlier, batches.length > 0 && [h("h2.section", t("earlier")), h(".grid", batches.map(card))]);
    },
    () => 3000,
  );
  return { drop };
}
