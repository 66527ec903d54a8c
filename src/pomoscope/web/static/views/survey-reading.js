// How a survey's input was read, and its questions where the input can be read in two ways.

import { field, h, select } from "../dom.js";
import { number, say, t, term, text } from "../language.js";
import { table } from "./table.js";

const ROLES = [
  "grade",
  "area_pct",
  "area_fraction",
  "count",
  "assessed",
  "diseased",
  "present",
  "lesions",
  "block",
  "tree",
  "date",
];
const TYPED = ["scale", "folders", "fill"]; // questions that take any text

const role = (name) => (Object.hasOwn(text().roles, name) ? text().roles[name] : name);

export const layout = (pattern) => pattern.split("/").map(role).join(" / ");

/** An answer as the user reads it. */
export function answerText(option, key, value) {
  if (option === "folders") return layout(value);
  return option === "scale" ? value : option === "fill" ? term(value) : role(value);
}

/** `answer(option, key, value)` records an answer. */
export function questionPart({ code, why, option, key, choices, examples }, answer) {
  const choice = (value) =>
    h("button", { type: "button", value, onclick: () => answer(option, key, value) }, answerText(option, key, value));
  const onchange = ({ target }) => target.value.trim() && answer(option, key, target.value.trim());
  return h(
    ".question.stack",
    h("b", t(`ask_${code}`, { key: code === "fill" ? role(key) : key })),
    h("p.muted", say(why)),
    examples.length > 0 && h("small", t("forExample", { examples: examples.join(" · ") })),
    h(".row", choices.map(choice)),
    TYPED.includes(code) && field(t("otherAnswer"), h("input", { name: "answer", onchange })),
  );
}

function columnsPart({ name, rows, used, kept, ignored }, answer) {
  const columns = [
    ...Object.entries(used),
    ...kept.map((heading) => [heading, "keep"]),
    ...ignored.map((heading) => [heading, "ignore"]),
  ];
  const column = ([heading, current]) => {
    const options = [...new Set([current, ...ROLES, "keep", "ignore"])].map((each) => [each, role(each)]);
    const onchange = ({ target }) => answer("columns", heading, target.value);
    return field(heading, answer ? select({ onchange }, options) : h("small", role(current)));
  };
  return h(".stack.tight", h("b", t("tableRows", { name, n: rows })), h(".columns", columns.map(column)));
}

/** With `answer`, a column's role can be changed. */
export function readingParts({ tables, visits, visits_left_out, notes }, answer) {
  const some = (key) => visits.some((visit) => visit[key]);
  const count = (key) => [key, (visit) => number(visit[key]), true];
  return [
    tables.map((each) => columnsPart(each, answer)),
    table(visits, [
      ["block", (visit) => visit.block],
      some("treatment") && ["treatment", (visit) => visit.treatment ?? "–"],
      ["date", (visit) => visit.date ?? "–"],
      count("trees"),
      some("photos") && count("photos"),
      count("units"),
      ["method", (visit) => term(visit.method)],
    ]),
    visits_left_out > 0 && h("p.muted", t("andMore", { n: visits_left_out })),
    answer &&
      notes.length > 0 &&
      h(
        "ul.notice",
        notes.map((note) => h("li", say(note))),
      ),
  ];
}
