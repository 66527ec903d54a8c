// The browser's camera: live findings, and a shutter that keeps a photo.

import { call, newKey } from "../api.js";
import { fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { explain, t } from "../language.js";
import { labels, shapes } from "../marks.js";
import { send } from "../outbox.js";
import { chooser, shotName } from "../picking.js";
import { poll } from "../polling.js";
import { chosen, settingsForm } from "../settings.js";
import { startBatch } from "./home.js";
import { caption } from "./tile.js";

const LIVE_LONGEST = 1280;
const WANTED = { video: { facingMode: "environment", width: { ideal: 1920 } } };

function grab(video, longest, quality) {
  const scale = Math.min(1, longest / Math.max(video.videoWidth, video.videoHeight));
  const canvas = h("canvas", {
    width: Math.round(video.videoWidth * scale),
    height: Math.round(video.videoHeight * scale),
  });
  canvas.getContext("2d", { willReadFrequently: true }).drawImage(video, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", quality));
}

export function cameraView(element, signal) {
  const [marks, seen, kept, cover] = [h(".marks"), h(".tags", { role: "status" }), h("span"), h(".cover")];
  const video = Object.assign(h("video", { autoplay: true, playsinline: true }), { muted: true });
  const live = h(".live", video, marks);
  const shutter = h(
    "button.primary",
    { name: "shutter", disabled: true, onclick: shoot },
    icon("camera"),
    t("keepPhoto"),
  );
  const albums = new Map(); // by settings, since a batch has one model and confidence
  let [stream, delay] = [null, 0];

  const running = () =>
    stream?.getVideoTracks().some((track) => track.readyState === "live" && !track.muted) && video.videoWidth > 0;
  const stop = () => stream?.getTracks().forEach((track) => track.stop());
  const still = (selector) => chooser("capture", selector, (files) => startBatch(files));

  function explainCover(message, canStart) {
    const starter = canStart && h("button.primary", { name: "start", onclick: start }, icon("play"), t("startCamera"));
    fill(
      cover,
      icon("camera"),
      h("p", t(message)),
      h(".row.centre", starter, still(canStart ? "button.touch" : "button.primary")),
    ).hidden = false;
    (fill(marks), fill(seen), (shutter.disabled = true));
  }

  async function start() {
    stop();
    try {
      video.srcObject = stream = await navigator.mediaDevices.getUserMedia(WANTED);
    } catch (error) {
      return explainCover(error.name === "NotAllowedError" ? "cameraRefused" : "cameraMissing", true);
    }
    if (signal.aborted) stop();
  }

  /** One frame is on its way at a time, so each is the newest. A lost camera must not look like a healthy tree. */
  async function look() {
    delay = 200;
    if (!running()) return cover.hidden && explainCover("cameraLost", true);
    [cover.hidden, shutter.disabled] = [true, false];
    live.style.setProperty("--ratio", video.videoWidth / video.videoHeight);
    if (document.hidden) return;
    const result = await call("POST", "/analyse", chosen, await grab(video, LIVE_LONGEST, 0.85));
    fill(marks, shapes(result), labels(result));
    fill(seen, caption(result));
    delay = 30;
  }

  async function shoot() {
    const [settings, file] = [JSON.stringify(chosen), await grab(video, Infinity, 0.93)];
    live.animate([{ opacity: 0.2 }, {}], 250);
    if (!albums.has(settings)) albums.set(settings, { key: newKey(), kept: new Map() });
    const { key, kept: counts } = albums.get(settings);
    // Asking for the same key again finds the batch, or makes it anew if someone has deleted it.
    const id = await send({ wish: { ...chosen, key } }, [{ file, name: shotName("jpg"), shot: true }]);
    if (!id) return;
    counts.set(id, (counts.get(id) ?? 0) + 1);
    fill(kept, h("a", { href: `#/batch/${id}` }, t("photosKept", { n: counts.get(id) })));
  }

  fill(
    element,
    h(".heading", h("h1", t("cameraTitle")), h("p.lead", t("cameraLead"))),
    h(
      ".split",
      h("section", h(".screen", live, cover), h(".row.apart.under", seen, h(".row", kept, shutter))),
      h("section.card.stack", settingsForm()),
    ),
  );
  const hasLive = Boolean(navigator.mediaDevices?.getUserMedia);
  explainCover(hasLive ? "cameraOff" : "cameraInsecure", hasLive);
  shutter.hidden = !hasLive;
  poll(
    signal,
    look,
    () => delay,
    (error) => ((delay = 1000), fill(marks), fill(seen, h("span.warn", explain(error)))),
  );
  signal.addEventListener("abort", stop);
}
