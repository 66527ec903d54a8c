// Beside the picture: the list of its findings, and the controls that correct the selected one.

import { field, h, select, swatch } from "../dom.js";
import { definition, fileError, t, term } from "../language.js";
import { colourOf, isDiseased, tags, verdictOf } from "../marks.js";
import { background, meaning } from "./meaning.js";

const SUMMED_FROM = 8;

const key = (letter) => letter != null && h("kbd", String(letter).toUpperCase());

/** `act(step)` gives a handler that queues the step. */
export function findingList(review, act) {
  const { findings } = review;
  const row = (finding, index) =>
    h(
      "button.finding",
      { name: `finding-${index}`, "aria-pressed": index === review.selected, onclick: act(() => review.select(index)) },
      h("span.count", index + 1),
      swatch(colourOf(finding.disease)),
      h("span.what", verdictOf(finding)),
    );
  return [
    h("h3", t("findings", { n: findings.length }), key("↑"), key("↓")),
    findings.length >= SUMMED_FROM && h(".tags", tags(findings)),
    h(".findings", findings.map(row)),
  ];
}

export function panel(review, keys, act, nameDisease) {
  const { finding, item, run } = review;
  const { result } = item;
  if (result.status === "error") return h("section", h("h3", t("unreadable")), h("p", fileError(result)));
  if (!finding) return h("p.muted", t(result.unassessed ? `unassessed_${result.unassessed}` : "nothingFoundHint"));
  const option = (attributes, pressed, step, ...content) =>
    h("button.option", { ...attributes, "aria-pressed": pressed, onclick: act(step) }, content);
  const offered = [...keys].filter(([disease]) => review.fits(disease, finding.organ));
  const diseases = offered.map(([disease, letter]) =>
    option(
      { name: `disease-${disease}` },
      disease === finding.disease,
      () => review.setDisease(disease),
      swatch(colourOf(disease)),
      h("span", term(disease)),
      key(letter),
    ),
  );
  const grades = run.scale?.grades
    .slice(1)
    .map(({ name }, index) =>
      option(
        { name: `grade-${name}`, title: definition(run.scale, name) },
        name === finding.grade,
        () => review.setGrade(index + 1),
        h("span", term(name)),
        index < 9 && key(index + 1),
      ),
    );
  return [
    meaning(finding, run, item.review !== "unreviewed"),
    grades && h("section.choices", h("h3", t("grade")), h(".options.grades", grades)),
    h(
      "section.choices",
      h("h3", t("disease")),
      h(".options", diseases),
      h("button.link", { name: "newDisease", onclick: nameDisease }, t("newDisease")),
    ),
    h("section.details", details(review, new Map(offered), act)),
    background(finding),
  ];
}

function details(review, diseases, act) {
  const { finding, run } = review;
  const changing = (name, step) => ({ name, onchange: ({ target: { value } }) => act(() => step(value || null))() });
  const choice = (label, name, step, blank, values, current) =>
    field(
      label,
      select(changing(name, step), [
        ...(blank ? [["", blank]] : []),
        ...values.map((value) => [value, term(value), value === current]),
      ]),
    );
  const setting = (name) => (value) => review.change({ [name]: value });
  const seconds = [...diseases.keys()].filter((disease) => isDiseased({ disease }) && disease !== finding.disease);
  const grades = run.scale?.grades.slice(1).map(({ name }) => name);
  const ownGrade = (name, disease) =>
    choice(t("gradeOf", { disease: term(disease) }), name, setting(name), !finding[name] && "–", grades, finding[name]);
  const area = { type: "number", min: 0, max: 100, step: "any", inputmode: "decimal", value: finding.area_pct };
  const setArea = (value) => review.setArea(value && Number(value));
  return [
    choice(t("organ"), "organ", (organ) => review.setOrgan(organ), !finding.organ && "–", review.organs, finding.organ),
    isDiseased(finding) && [
      choice(t("secondDisease"), "second", setting("second_disease"), t("none"), seconds, finding.second_disease),
      run.scale?.kind === "area" && field(t("area"), h("input", { ...area, ...changing("area", setArea) })),
      grades &&
        finding.second_disease && [
          ownGrade("first_grade", finding.disease),
          ownGrade("second_grade", finding.second_disease),
        ],
    ],
  ];
}
