// The first view: somewhere to drop photos, and the batches so far.

import { about, batchPath, call, get, newKey, pictureUrl } from "../api.js";
import { field, fill, h, once, refill } from "../dom.js";
import { icon } from "../icons.js";
import { moment, t } from "../language.js";
import { send, waitingWish } from "../outbox.js";
import { chooser } from "../picking.js";
import { poll } from "../polling.js";
import { chosen, settingsForm } from "../settings.js";
import { commonFolder, sift } from "../sifting.js";
import { showFolders } from "./folders.js";

let typedName = ""; // outlasts a change of language

export const titleOf = (batch) => batch.name || (batch.rendered ? t("renderedOrchard") : moment(batch.created_at));

export const contentsOf = (batch) =>
  [
    batch.photos && t("photoCount", { n: batch.photos }),
    batch.videos && t("videoCount", { n: batch.videos }),
    batch.missing && t("missingCount", { n: batch.missing }),
  ].filter(Boolean);

/** Make a batch for the files and go to it. A lone folder gives it its name, unless one was typed. */
export async function startBatch(files, name = "") {
  const { media, others } = sift(files);
  const wish = { ...chosen, key: newKey(), name, folder: commonFolder(media) };
  const from = location.hash;
  await send({ wish: (media[0].shot && waitingWish(wish)) || wish }, media, others, (id) => {
    typedName = "";
    if (location.hash === from) location.hash = `#/batch/${id}${media.length === 1 ? "?single" : ""}`;
  });
}

const startRendered = once(async () => {
  const batch = await call("POST", "/batches", {}, { ...chosen, rendered: true });
  await call("POST", `${batchPath(batch.id)}/analysis`);
  location.hash = `#/batch/${batch.id}`;
});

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
      h("small", [...contentsOf(batch), batch.model, batch.in_place && t("inPlace")].filter(Boolean).join(" · ")),
      (batch.name || batch.rendered) && h("small", moment(batch.created_at)),
    ),
  );

export function homeView(element, signal) {
  const oninput = () => (typedName = name.value);
  const name = h("input", { name: "name", value: typedName, maxlength: 200, placeholder: t("nameExample"), oninput });
  const drop = (files) => startBatch(files, typedName.trim());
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
          chooser("capture", "button.primary.touch", drop),
          chooser("files", "button.primary.second-on-touch", drop),
          chooser("folder", "button.no-touch", drop),
        ),
        h("button.link", { name: "rendered", onclick: startRendered }, t("tryRendered")),
        about.opens_folders && h("button.link", { name: "openFolder", onclick: showFolders }, t("openFolderLink")),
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
        refill(earlier, batches.length > 0 && [h("h2.section", t("earlier")), h(".grid", batches.map(card))]);
    },
    () => 3000,
  );
  return { drop };
}
