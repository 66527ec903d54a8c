// Files from a chooser or a drop, as {file, name, shot}. The name keeps its folders, and a shot exists nowhere else.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { t } from "./language.js";

// `capture` opens a phone's own camera, and unlike live video it needs no HTTPS.
const CHOOSERS = {
  files: ["photos", "chooseFiles", { multiple: true }],
  folder: ["folder", "chooseFolder", { webkitdirectory: true }],
  capture: ["camera", "takePhoto", { accept: "image/*", capture: "environment" }],
};

export function chooser(kind, selector, onFiles, label) {
  const [picture, usualLabel, attributes] = CHOOSERS[kind];
  const onchange = () => {
    const files = [...input.files].map((file) => ({
      file,
      shot: kind === "capture",
      name: kind === "capture" ? shotName(file.name.split(".").pop()) : file.webkitRelativePath || file.name,
    }));
    input.value = "";
    if (files.length) onFiles(files);
  };
  const input = h("input", { type: "file", name: kind, hidden: true, onchange, ...attributes });
  return [h(selector, { type: "button", onclick: () => input.click() }, icon(picture), label ?? t(usualLabel)), input];
}

/** Browsers drop a new photo's date, so its folder carries the date to the survey. */
export function shotName(ending) {
  const local = new Date(Date.now() - 60_000 * new Date().getTimezoneOffset()).toISOString();
  return `${local.slice(0, 10)}/photo-${local.slice(11, 19).replaceAll(":", "")}.${ending}`;
}

/** Files can be dropped anywhere on the page. */
export function onDrop(onFiles) {
  const wanted = (event) => event.dataTransfer.types.includes("Files") && event.target.type !== "file";
  const mark = (over) => document.body.classList.toggle("dropping", over);
  addEventListener("dragover", (event) => wanted(event) && (event.preventDefault(), mark(true)));
  addEventListener("dragleave", (event) => event.relatedTarget || mark(false));
  addEventListener("drop", async (event) => {
    mark(false);
    if (!wanted(event)) return;
    event.preventDefault();
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const found = items.map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? filesUnder(entry) : { file, name: file.name };
    });
    onFiles((await Promise.all(found)).flat());
  });
}

async function filesUnder(entry) {
  const promised = (start) => new Promise((resolve, reject) => start(resolve, reject));
  if (entry.isFile) return [{ file: await promised(entry.file.bind(entry)), name: entry.fullPath.slice(1) }];
  const [reader, inner] = [entry.createReader(), []];
  // Each call gives only the next hundred or so.
  for (let some; (some = await promised(reader.readEntries.bind(reader))).length;) inner.push(...some);
  return (await Promise.all(inner.map(filesUnder))).flat();
}
