// Line icons on a grid of 24.

import { h } from "./dom.js";

const PATHS = {
  photos: "M4 5h16v14H4zM4 16l4.5-4.5 4 4L15 13l5 4.5M15.5 9h.01",
  camera: "M3 8h4l2-3h6l2 3h4v11H3zM12 9.5a3.5 3.5 0 1 0 0 7 3.5 3.5 0 0 0 0-7",
  survey: "M4 4v16h16M8 16v-4M13 16V8M18 16v-6",
  leaf: "M5.5 18.5C4 10 10 4.5 20 4c-.5 10-6 16-14.5 14.5M3 21 14 10",
  phone: "M7 3h10v18H7zM11 18h2",
  folder: "M3 6h6l2 2.5h10V19H3z",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  add: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  again: "M19 12a7 7 0 1 1-2.5-5.4M17.5 3v4h-4",
  undo: "M8 5 4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4",
  remove: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  close: "M6 6l12 12M18 6 6 18",
  previous: "M15 5l-7 7 7 7",
  next: "M9 5l7 7-7 7",
  check: "M5 12.5l4.5 4.5L19 7.5",
  edit: "M4 20l1-5L16 4l4 4L9 19z",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  box: "M5 5h14v14H5z",
  mask: "M7 6c4-3 6 1 10 1s3 6 0 8-2 5-7 4-3-5-5-7 0-4.5 2-6",
  warning: "M12 4 2.5 20h19zM12 10v4.5M12 17.2v.1",
  move: "M12 3v18M3 12h18M9 6l3-3 3 3M9 18l3 3 3-3M6 9l-3 3 3 3M18 9l3 3-3 3",
  up: "M12 19V5M6 11l6-6 6 6",
  pin: "M12 21s7-6.5 7-11.5a7 7 0 0 0-14 0C5 14.5 12 21 12 21M12 9.5h.01",
  play: "M8 5v14l11-7z",
  report: "M6 3h9l4 4v14H6zM9.5 12h6M9.5 16h6",
};

export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: PATHS[name] }));

export const iconButton = (name, label, onclick, more = {}) =>
  h("button.plain", { type: "button", name, title: label, "aria-label": label, onclick, ...more }, icon(name));
