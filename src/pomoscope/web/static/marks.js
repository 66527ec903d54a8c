// Findings as the user sees them: their colours, their names, and the boxes and masks over a picture.

import { about } from "./api.js";
import { h, swatch } from "./dom.js";
import { number, term } from "./language.js";

export const isDiseased = (finding) => !["healthy", "unknown"].includes(finding.disease);

export const colourOf = (disease) => about.colours[Object.hasOwn(about.colours, disease) ? disease : "unknown"];

function inkOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return 0.299 * red + 0.587 * green + 0.114 * blue > 125 ? "#000" : "#fff";
}

export const diseasesOf = (finding) => [finding.disease, finding.second_disease].filter(Boolean).map(term).join(" + ");

export const severityOf = (finding) =>
  isDiseased(finding)
    ? [finding.grade && term(finding.grade), finding.area_pct && `${number(finding.area_pct, 1)}%`].filter(Boolean)
    : [];

/** Each disease and how often it was found, the diseased first. */
export function tags(findings) {
  const counts = new Map();
  for (const { disease, second_disease } of [...findings].sort((a, b) => isDiseased(b) - isDiseased(a))) {
    for (const name of [disease, second_disease].filter(Boolean)) counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return [...counts].map(([name, count]) =>
    h("span.tag", swatch(colourOf(name)), term(name), count > 1 && h("b", `×${count}`)),
  );
}

const outline = (rings) =>
  rings
    .filter((ring) => ring.length)
    .map((ring) => `M${ring.join(" ")}Z`)
    .join("");

export const rectangle = (selector, [x0, y0, x1, y1], more) =>
  h(selector, { x: x0, y: y0, width: x1 - x0, height: y1 - y0, ...more });

/** Boxes and masks in the photo's own pixels. `fit` must match the picture's object-fit. */
export function shapes({ width, height, findings }, selected = null, fit = "none") {
  const shape = (finding, index) =>
    h(
      index === selected ? "g.selected" : "g",
      finding.outline && h("path.mask.outline", { d: outline(finding.outline) }),
      finding.lesions && h("path.mask.lesions", { d: outline(finding.lesions), color: about.lesion_colour }),
      rectangle("rect.box.edge", finding.box, { stroke: inkOn(colourOf(finding.disease)) }),
      rectangle("rect.box", finding.box, { stroke: colourOf(finding.disease) }),
    );
  return h(
    "svg.shapes",
    { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: fit, "aria-hidden": true },
    findings.map(shape),
  );
}

/** Names at the boxes' corners. In a crowd, only the selected one is spelled out. */
export function labels({ width, height, findings }, selected = null) {
  return findings.map((finding, index) => {
    const [[x0, y0, x1], colour] = [finding.box, colourOf(finding.disease)];
    const side = x0 > 0.75 * width ? { right: `${100 - (100 * x1) / width}%` } : { left: `${(100 * x0) / width}%` };
    const style = { ...side, top: `${(100 * y0) / height}%`, background: colour, color: inkOn(colour) };
    const words =
      findings.length <= 12 || index === selected ? [diseasesOf(finding), ...severityOf(finding)].join(" · ") : "";
    const classes = (y0 > 0.06 * height ? ".above" : "") + (index === selected ? ".selected" : "");
    return h(`span.label.box${classes}`, { style }, h("b", index + 1), words && h("span", words));
  });
}
