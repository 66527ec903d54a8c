// The user's action thresholds. They rarely change within a season, so this browser remembers them.

import { about } from "../api.js";
import { fill, h, select } from "../dom.js";
import { iconButton } from "../icons.js";
import { t, term, text } from "../language.js";

const MEASURES = ["incidence", "dsi", "area", "tree_share", "photo_share"];
const NO_DISEASES = ["healthy", "unknown"];

const style = { flex: "1 1 7rem" }; // two controls to a line on a phone

const remembered = () => JSON.parse(localStorage.thresholds ?? "[]");

/** A row without a number is no threshold yet. */
export const thresholds = () => remembered().filter((row) => row.threshold_pct !== null);

export function thresholdsField() {
  const [rows, list] = [remembered(), h(".stack")];
  const save = () => (localStorage.thresholds = JSON.stringify(rows));
  const own = about.models.flatMap((model) => model.categories.map((category) => category.disease).filter(Boolean));
  const diseases = [...new Set([...about.diseases.map(({ name }) => name), ...own, "any"])].filter(
    (name) => !NO_DISEASES.includes(name),
  );

  function line(row) {
    const choice = (key, label, values, name) =>
      select(
        { style, "aria-label": t(label), onchange: ({ target }) => ((row[key] = target.value), save()) },
        values.map((value) => [value, name(value), value === row[key]]),
      );
    const oninput = ({ target }) => ((row.threshold_pct = target.value === "" ? null : Number(target.value)), save());
    const limits = { style, type: "number", min: 0, max: 100, step: "any" };
    return h(
      ".row",
      choice("disease", "disease", diseases, term),
      choice("organ", "organ", ["leaf", "fruit"], term),
      choice("measure", "measure", MEASURES, (name) => text().measures[name]),
      h("input", { ...limits, name: "thresholds", "aria-label": t("threshold"), value: row.threshold_pct, oninput }),
      iconButton("close", t("clear"), () => (rows.splice(rows.indexOf(row), 1), save(), show())),
    );
  }

  const show = () => fill(list, rows.map(line));
  const add = () => (rows.push({ disease: "scab", organ: "leaf", measure: "incidence", threshold_pct: null }), show());
  show();
  return h(
    ".field.thresholds",
    h("span", text().fields.thresholds),
    list,
    h(".row", h("button", { type: "button", name: "addThreshold", onclick: add }, t("addThreshold"))),
    h("small", text().hints.thresholds),
  );
}
