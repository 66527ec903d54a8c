// Findings as the user sees them: their colours, their names, and the boxes and masks over a picture.

import { about } from "./api.js";
import { h, swatch } from "./dom.js";
import { term } from "./language.js";

const [MANY, CROWD] = [12, 30];

export const isDiseased = (finding) => !["healthy", "unknown"].includes(finding.disease);

export const colourOf = (disease) => about.colours[Object.hasOwn(about.colours, disease) ? disease : "unknown"];

function inkOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return 0.299 * red + 0.587 * green + 0.114 * blue > 125 ? "#000" : "#fff";
}

export const diseasesOf = (finding) => [finding.disease, finding.second_disease].filter(Boolean).map(term).join(" + ");

/** The diseases and the grade. A bare percentage could be an area or a confidence, so there is none. */
export const verdictOf = (finding) =>
  [diseasesOf(finding) + (finding.doubtful ? "?" : ""), isDiseased(finding) && finding.grade && term(finding.grade)]
    .filter(Boolean)
    .join(" · ");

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
      `g${index === selected ? ".selected" : ""}${finding.doubtful ? ".doubtful" : ""}`,
      finding.outline && h("path.mask.outline", { d: outline(finding.outline) }),
      finding.lesions && h("path.mask.lesions", { d: outline(finding.lesions), color: about.lesion_colour }),
      rectangle("rect.box.edge", finding.box, { stroke: inkOn(colourOf(finding.disease)) }),
      rectangle("rect.box", finding.box, { stroke: colourOf(finding.disease) }),
    );
  return h(
    findings.length > CROWD ? "svg.shapes.crowd" : "svg.shapes",
    { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: fit, "aria-hidden": true },
    findings.map(shape),
  );
}

/** Names at the boxes' corners. Among many, only the selected one is spelled out; in a crowd, it alone has a label. */
export function labels({ width, height, findings }, selected = null) {
  return findings.map((finding, index) => {
    if (findings.length > CROWD && index !== selected) return null;
    const [[x0, y0, x1], colour] = [finding.box, colourOf(finding.disease)];
    const side = x0 > 0.75 * width ? { right: `${100 - (100 * x1) / width}%` } : { left: `${(100 * x0) / width}%` };
    const style = { ...side, top: `${(100 * y0) / height}%`, background: colour, color: inkOn(colour) };
    const words = findings.length <= MANY || index === selected ? verdictOf(finding) : "";
    const classes = (y0 > 0.06 * height ? ".above" : "") + (index === selected ? ".selected" : "");
    return h(`span.label.box${classes}`, { style }, h("b", index + 1), words && h("span", words));
  });
}
