// One batch: its heading and actions, its progress, and its gallery, audit, teaching or comparison.

import { about, batchPath, call, get, sameKey } from "../api.js";
import { ask, askName } from "../dialogs.js";
import { fill, h, once } from "../dom.js";
import { icon, iconButton } from "../icons.js";
import { explain, percent, t } from "../language.js";
import { abandon, send, transferOf } from "../outbox.js";
import { chooser } from "../picking.js";
import { poll } from "../polling.js";
import { settingsForm } from "../settings.js";
import { sift } from "../sifting.js";
import { openViewer } from "../viewer/viewer.js";
import { auditPart } from "./audit.js";
import { comparisonPart } from "./comparison.js";
import { showDownloads } from "./downloads.js";
import { galleryPart } from "./gallery.js";
import { contentsOf, titleOf } from "./home.js";
import { progressPart } from "./progress.js";
import { teachPart } from "./teach.js";

// A part takes the batch's id and a host, and returns {element, refresh(batch), reel(key)}, and perhaps `hint`.
const PARTS = { "": galleryPart, audit: auditPart, teach: teachPart, compare: comparisonPart };
// Kept in the address, so that they outlast a reload and a change of language.
const FILTERS = { "": ["disease", "grade", "show"], audit: [], teach: [], compare: ["other", "all"] };

const showGone = (element) =>
  fill(element, h(".nothing", h("h1", t("batchGone")), h("p", h("a", { href: "#/" }, t("backHome")))));

export async function batchView(element, signal, id, tab = "") {
  if (!Object.hasOwn(PARTS, tab)) tab = "";
  const path = batchPath(id);
  const asked = new URLSearchParams(location.hash.split("?")[1]);
  const filter = Object.fromEntries(FILTERS[tab].map((name) => [name, asked.get(name)]));
  const ending = new AbortController(); // when the view is left, or the batch is deleted elsewhere
  signal.addEventListener("abort", () => ending.abort());
  let batch = await get(path).catch((error) => (error.code === "no_batch" ? null : Promise.reject(error)));
  if (!batch) return void showGone(element);
  let [viewer, opening, openWhenDone] = [null, false, false];

  function address(more) {
    const pairs = Object.entries({ ...filter, ...more }).filter(([, value]) => value != null);
    return `#/batch/${id}${tab && `/${tab}`}${pairs.length ? `?${new URLSearchParams(pairs)}` : ""}`;
  }

  const remember = () => history.replaceState(null, "", address());

  /** The viewer has its own entry in the history, so that a phone's Back closes it. */
  async function open(key) {
    if (viewer || opening) return;
    opening = true;
    const asking = Promise.all([get(`${path}/items`, { limit: 0 }), part.reel(key)]);
    const [{ run, diseases, colours }, reel] = await asking.finally(() => (opening = false));
    const index = reel.findIndex((each) => sameKey(each, key));
    if (signal.aborted) return;
    if (history.state !== "viewer" || index < 0) remember();
    if (index < 0) return;
    if (history.state !== "viewer") history.pushState("viewer", "", address({ source: key.source, frame: key.frame }));
    const onShow = ({ source, frame }) => history.replaceState("viewer", "", address({ source, frame }));
    about.colours = { ...about.colours, ...colours };
    const options = { hint: part.hint, named: Object.keys(diseases), onShow, onChange: changed };
    const opened = (viewer = openViewer(id, run, reel, index, options));
    opened.addEventListener("close", async () => {
      viewer = null;
      if (history.state === "viewer") history.back();
      await opened.settled();
      changed();
    });
  }

  const changed = () => ((seen = null), hurry());
  const part = PARTS[tab](id, { open, filter, remember, changed });
  const busy = () => Boolean(["waiting", "running"].includes(batch.state) || transferOf(id));
  const progress = progressPart(id, changed);
  const [title, meta] = [h("h1", titleOf(batch)), h("p.muted")];
  const download = h(
    "button",
    { name: "download", onclick: once(() => showDownloads(id)) },
    icon("download"),
    t("download"),
  );
  const takesFiles = !batch.rendered && !batch.in_place;

  async function drop(files) {
    const { media, others } = sift(files);
    const wish = { name: batch.name, model: batch.model, confidence: batch.confidence };
    await send({ id, wish }, media, others, changed);
    changed();
  }

  async function again() {
    const choice = { model: batch.model, confidence: batch.confidence };
    if (!(await ask(t("again"), [h("p.muted", t("againHint")), settingsForm(choice)], t("analyse")))) return;
    const copy = await call("POST", "/batches", {}, { ...choice, copy_of: id });
    location.hash = `#/batch/${copy.id}`;
    await call("POST", `${batchPath(copy.id)}/analysis`);
  }

  const rename = () =>
    askName(t("rename"), titleOf(batch), !batch.in_place && t("renameHint"), (name) =>
      call("PATCH", path, {}, { name }).then(changed),
    );

  const removal = batch.in_place ? "closeFolder" : "deleteBatch";
  async function remove() {
    const action = batch.in_place ? [t("close")] : [t("delete"), "danger"];
    if (!(await ask(t(removal), h("p", t(`${removal}Hint`)), ...action))) return;
    await abandon(id);
    await call("DELETE", path);
    location.replace("#/");
  }

  const link = (to, label, current) => h("a", { href: to, "aria-current": current && "page" }, t(label));
  fill(
    element,
    h(
      ".heading.row.apart",
      h("div", h(".title", title, iconButton("edit", t("rename"), rename)), meta),
      h(
        ".row.actions",
        takesFiles && [
          chooser("capture", "button.primary.touch", drop),
          chooser("files", "button", drop, t("addPhotos")),
          chooser("folder", "button.no-touch", drop, t("addFolder")),
        ],
        !batch.in_place && h("button", { name: "again", onclick: once(again) }, icon("again"), t("again")),
        download,
        iconButton(batch.in_place ? "close" : "remove", t(removal), once(remove)),
      ),
    ),
    batch.rendered && h("p.notice", t("renderedNotice")),
    progress.element,
    h(
      "nav.tabs",
      link(`#/batch/${id}`, "gallery", !tab),
      link(`#/batch/${id}/audit`, "audit", tab === "audit"),
      link(`#/batch/${id}/teach`, "teach", tab === "teach"),
      link(`#/batch/${id}/compare`, "compare", tab === "compare"),
      link(`#/survey?batch=${id}`, "survey", false),
    ),
    part.element,
  );

  let [seen, refreshed] = [null, 0];
  async function step() {
    batch = await get(path);
    await progress.show(batch);
    download.disabled = busy() || !(batch.photos || batch.videos || batch.failed);
    const settings = t("madeWith", { model: batch.model, confidence: percent(batch.confidence) });
    fill(title, titleOf(batch));
    fill(meta, [...contentsOf(batch), settings, batch.results_folder].filter(Boolean).join(" · "));
    const state = JSON.stringify(batch);
    if (state !== seen && !viewer && !(busy() && Date.now() - refreshed < 1000)) {
      [seen, refreshed] = [state, Date.now()];
      await part.refresh(batch).catch((error) => ((seen = null), Promise.reject(error)));
    }
    if (openWhenDone && batch.state === "done" && seen === state) {
      openWhenDone = false;
      remember();
      if (batch.photos === 1 && part.first?.()) await open(part.first());
    }
  }

  function fail(error) {
    if (error.code !== "no_batch") return progress.fail(explain(error));
    ending.abort();
    showGone(element);
  }

  const ended = ending.signal;
  const hurry = poll(ended, step, () => (busy() || (openWhenDone && batch.state !== "failed") ? 250 : 3000), fail);
  ended.addEventListener("abort", () => viewer?.close());

  return {
    drop: takesFiles ? drop : undefined,
    async update(query) {
      if ((openWhenDone = query.has("single"))) hurry();
      if (!query.has("source")) return viewer?.close();
      await open({ source: query.get("source"), frame: query.get("frame") ? Number(query.get("frame")) : null });
    },
  };
}
