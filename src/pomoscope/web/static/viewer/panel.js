// Beside the picture: its findings, the selected one's symptoms, and the controls that correct it.

import { field, h, select, swatch } from "../dom.js";
import { icon } from "../icons.js";
import { percent, symptoms, t, term, translated } from "../language.js";
import { colourOf, diseasesOf, isDiseased, severityOf } from "../marks.js";

const key = (letter) => letter != null && h("kbd", String(letter).toUpperCase());

export const organsOf = (run) =>
  [...new Set(["leaf", "fruit", ...run.categories.map(({ organ }) => organ)])].filter(Boolean);

/** `act(step)` gives a handler that queues the step. */
export function panel(review, keys, act) {
  const { result } = review.item;
  if (result.status === "error") return h("section", h("h3", t("unreadable")), h("p", translated(result.error)));
  const row = (finding, index) =>
    h(
      "button.finding",
      { name: `finding-${index}`, "aria-pressed": index === review.selected, onclick: act(() => review.select(index)) },
      h("span.count", index + 1),
      swatch(colourOf(finding.disease)),
      h(
        "span.what",
        h("b", diseasesOf(finding)),
        h("small", [finding.organ && term(finding.organ), ...severityOf(finding)].filter(Boolean).join(" · ")),
      ),
      h(
        "small",
        { title: t("confidence") },
        review.item.review !== "unreviewed" && finding.confidence === 1 ? icon("edit") : percent(finding.confidence),
      ),
    );
  return [
    result.notes.map((note) => h("p.notice", translated(note))),
    h(
      "section",
      h("h3", t("findings", { n: result.findings.length }), key("↑"), key("↓")),
      result.findings.length ? h(".findings", result.findings.map(row)) : h("p.muted", t("nothingFoundHint")),
    ),
    review.finding && editor(review, keys, act),
  ];
}

function editor(review, keys, act) {
  const { finding, run } = review;
  const option = (name, pressed, step, ...content) =>
    h("button.option", { name, "aria-pressed": pressed, onclick: act(step) }, content);
  const diseases = [...keys].map(([disease, letter]) =>
    option(
      `disease-${disease}`,
      disease === finding.disease,
      () => review.setDisease(disease),
      swatch(colourOf(disease)),
      h("span", term(disease)),
      key(letter),
    ),
  );
  const grades = run.scale?.grades.map(
    ({ name }, index) =>
      index > 0 &&
      option(
        `grade-${name}`,
        name === finding.grade,
        () => review.setGrade(index),
        h("span", term(name)),
        index < 10 && key(index),
      ),
  );
  const changing = (name, read) => ({ name, onchange: (event) => act(() => review.change(read(event.target)))() });
  const seconds = [...keys.keys()].filter((disease) => isDiseased({ disease }) && disease !== finding.disease);
  const area = { type: "number", min: 0, max: 100, step: "any", inputmode: "decimal", value: finding.area_pct };
  const diseased = isDiseased(finding);
  return [
    symptoms(finding.disease) &&
      h("p.symptoms", { style: { "border-color": colourOf(finding.disease) } }, symptoms(finding.disease)),
    h("section", h("h3", t("disease")), h(".options", diseases)),
    grades &&
      finding.disease !== "unknown" &&
      h(
        "section",
        h("h3", t("grade"), diseased && !finding.grade && h("em", t("ungraded"))),
        h(".options.grades", grades),
      ),
    h(
      "section.details",
      field(
        t("organ"),
        select(
          changing("organ", ({ value }) => ({ organ: value || null })),
          [
            ...(finding.organ ? [] : [["", "–"]]),
            ...organsOf(run).map((organ) => [organ, term(organ), organ === finding.organ]),
          ],
        ),
      ),
      diseased &&
        field(
          t("secondDisease"),
          select(
            changing("second", ({ value }) => ({ second_disease: value || null })),
            [
              ["", t("none")],
              ...seconds.map((disease) => [disease, term(disease), disease === finding.second_disease]),
            ],
          ),
        ),
      diseased &&
        run.scale?.kind === "area" &&
        field(
          t("area"),
          h("input", {
            ...area,
            ...changing("area", ({ value }) => ({
              area_pct: value ? Number(value) : null,
              grade: value ? null : finding.grade,
            })),
          }),
        ),
    ),
  ];
}
