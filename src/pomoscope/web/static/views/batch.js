// One batch: its heading and actions, its progress, and its gallery or audit.

import { call, get } from "../api.js";
import { ask } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { icon, iconButton } from "../icons.js";
import { explain, percent, t } from "../language.js";
import { chooser } from "../picking.js";
import { poll } from "../polling.js";
import { commonFolder, send, sift, transferOf, withoutFolder } from "../sending.js";
import { settingsForm } from "../settings.js";
import { openViewer } from "../viewer/viewer.js";
import { auditPart } from "./audit.js";
import { showDownloads } from "./downloads.js";
import { galleryPart } from "./gallery.js";
import { contentsOf, titleOf } from "./home.js";
import { progressPart } from "./progress.js";

export async function batchView(element, signal, id, tab = "") {
  const path = `/batches/${encodeURIComponent(id)}`;
  const here = `#/batch/${id}${tab && `/${tab}`}`;
  let batch = await get(path).catch((error) => {
    location.replace("#/");
    throw error;
  });
  let viewer = null;
  let openWhenDone = false;

  /** The viewer has its own entry in the history, so that a phone's Back closes it. */
  function open(run, reel, index, hint) {
    const addressOf = ({ source, frame }) => `${here}?${new URLSearchParams({ source, frame: frame ?? "" })}`;
    if (viewer || signal.aborted) return;
    history.replaceState(null, "", here);
    history.pushState("viewer", "", here + "?source");
    const opened = (viewer = openViewer(id, run, reel, index, {
      hint,
      onShow: (result) => history.replaceState("viewer", "", addressOf(result)),
    }));
    opened.addEventListener("close", async () => {
      viewer = null;
      if (history.state === "viewer") history.back();
      await opened.settled();
      if (!signal.aborted) await part.refresh(batch);
    });
  }

  const part = (tab === "audit" ? auditPart : galleryPart)(id, open);
  const busy = () => Boolean(["waiting", "running"].includes(batch.state) || transferOf(id)?.active);
  const progress = progressPart(id, () => hurry());
  const meta = h("p.muted");
  const download = h("button", { name: "download", onclick: () => showDownloads(id) }, icon("download"), t("download"));

  async function drop(files) {
    const { media, skipped } = sift(files);
    // The batch's own folder, dropped again, adds only what is new in it.
    const sending = send(id, batch.name && commonFolder(media) === batch.name ? withoutFolder(media) : media, skipped);
    hurry();
    await sending;
  }

  async function again() {
    const choice = { model: batch.model, confidence: batch.confidence };
    if (!(await ask(t("again"), [h("p.muted", t("againHint")), settingsForm(choice)], t("analyse")))) return;
    const copy = await call("POST", "/batches", {}, { ...choice, copy_of: id });
    await call("POST", `/batches/${copy.id}/analysis`);
    location.hash = `#/batch/${copy.id}`;
  }

  async function remove() {
    if (!(await ask(t("deleteBatch"), h("p", t("deleteBatchHint")), t("delete"), "danger"))) return;
    transferOf(id)?.stop.abort();
    await call("DELETE", path);
    location.replace("#/");
  }

  const link = (to, label, current) => h("a", { href: to, "aria-current": current && "page" }, t(label));
  fill(
    element,
    h(
      ".heading.row.apart",
      h("div", h("h1", titleOf(batch)), meta),
      h(
        ".row.actions",
        !batch.rendered && [
          chooser("capture", "button.primary.touch", drop),
          chooser("files", "button", drop, t("addPhotos")),
        ],
        h("button", { name: "again", onclick: again }, icon("again"), t("again")),
        download,
        iconButton("remove", t("deleteBatch"), remove),
      ),
    ),
    batch.rendered && h("p.notice", t("renderedNotice")),
    progress.element,
    h(
      "nav.tabs",
      link(`#/batch/${id}`, "gallery", !tab),
      link(`#/batch/${id}/audit`, "audit", tab === "audit"),
      link(`#/survey?batch=${id}`, "survey", false),
    ),
    part.element,
  );

  let [seen, refreshed] = [null, 0];
  async function step() {
    batch = await get(path);
    progress.show(batch);
    download.disabled = busy() || !(batch.photos || batch.videos || batch.failed);
    fill(
      meta,
      [...contentsOf(batch), t("madeWith", { model: batch.model, confidence: percent(batch.confidence) })].join(" · "),
    );
    const state = JSON.stringify(batch);
    if (state !== seen && !viewer && !(busy() && Date.now() - refreshed < 1000)) {
      await part.refresh(batch);
      [seen, refreshed] = [state, Date.now()];
    }
    if (openWhenDone && batch.state === "done" && seen === state) {
      openWhenDone = false;
      history.replaceState(null, "", here);
      if (batch.photos === 1) part.openFirst?.();
    }
  }
  const hurry = poll(
    signal,
    step,
    () => (busy() || (openWhenDone && batch.state === "empty") ? 250 : 3000),
    (error) => progress.fail(explain(error)),
  );
  signal.addEventListener("abort", () => viewer?.close());

  return {
    drop: batch.rendered ? undefined : drop,
    async update(query) {
      if ((openWhenDone = query.has("single"))) hurry();
      if (!query.has("source")) return viewer?.close();
      const key = { source: query.get("source"), frame: query.get("frame") || null };
      const { run } = await get(`${path}/items`, { limit: 0 });
      if (run && key.source) open(run, { total: 1, at: async (index) => (index ? null : key) }, 0);
    },
  };
}
