// The frame of the page, and the choice of view by the address.

import { about, get } from "./api.js";
import { toast } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { explain, switchLanguage, t, text } from "./language.js";
import { resume } from "./outbox.js";
import { onDrop } from "./picking.js";
import { batchView } from "./views/batch.js";
import { cameraView } from "./views/camera.js";
import { guideView } from "./views/guide.js";
import { homeView, startBatch } from "./views/home.js";
import { showPhone } from "./views/phone.js";
import { surveyView } from "./views/survey.js";
import { showUnsent } from "./views/unsent.js";

// A view takes its element, a signal that ends it, and the rest of its path. It may return `update` and `drop`.
const VIEWS = { "": homeView, batch: batchView, camera: cameraView, survey: surveyView, diseases: guideView };
const TABS = [
  ["", "photos", "photos"],
  ["camera", "camera", "camera"],
  ["survey", "survey", "survey"],
  ["diseases", "leaf", "diseases"],
];

let current = {};

function showFrame(section) {
  document.documentElement.lang = text().format.locale;
  const tab = ([path, picture, label]) =>
    h("a", { href: `#/${path}`, "aria-current": path === section && "page" }, icon(picture), h("span", t(label)));
  const translate = () => (switchLanguage(), route(true));
  fill(
    document.getElementById("top"),
    h("a.brand", { href: "#/" }, h("img", { src: "/static/logo.svg", alt: "" }), "Pomoscope"),
    h("nav", TABS.map(tab)),
    h("button.plain.no-touch", { onclick: showPhone }, icon("phone"), t("phone")),
    h("button.plain", { name: "language", onclick: translate }, t("otherLanguage")),
  );
  showUnsent();
}

async function route(afresh) {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  if (afresh || path !== current.path) {
    current.ending?.abort();
    for (const sheet of document.querySelectorAll("dialog.sheet")) sheet.close();
    const [section, ...rest] = path.split("/");
    const [ending, element] = [new AbortController(), h("div")];
    showFrame(section === "batch" ? "" : section);
    fill(document.getElementById("view"), element);
    scrollTo(0, 0);
    const view = Object.hasOwn(VIEWS, section) ? VIEWS[section] : homeView;
    current = { path, ending, shown: view(element, ending.signal, ...rest) };
  }
  const { shown, ending } = current;
  const view = await shown;
  if (!ending.signal.aborted) view?.update?.(new URLSearchParams(query));
}

addEventListener("unhandledrejection", (event) => toast(explain(event.reason)));
Object.assign(about, await get("/about"));
addEventListener("hashchange", () => route());
onDrop(async (files) => ((await current.shown)?.drop ?? startBatch)(files));
route();
resume();
