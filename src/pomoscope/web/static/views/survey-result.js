// A survey's main figures, and links to its report and files.

import { about, call, get, url } from "../api.js";
import { ask, askName } from "../dialogs.js";
import { fill, h, swatch } from "../dom.js";
import { icon, iconButton } from "../icons.js";
import { language, moment, number, say, t, term, text } from "../language.js";
import { colourOf } from "../marks.js";
import { readingParts } from "./survey-reading.js";
import { table } from "./table.js";

const range = (value, low, high) => [
  h("b", number(value, 1)),
  low != null && h("small", ` (${number(low)} – ${number(high)})`),
];

const estimate = (row, measure) => ["pct", "low", "high"].map((end) => row[`${measure}_${end}`]);

const gauge = (value, low, high) =>
  value != null &&
  h(
    ".gauge",
    low != null && h("i", { style: { left: `${low}%`, width: `${high - low}%` } }),
    h("b", { style: { left: `${value}%` } }),
  );

const efficacy = (row) =>
  row.efficacy_low === null && row.efficacy_high !== null
    ? h("small", text().survey.cannot_tell)
    : range(...estimate(row, "efficacy"));

const plot = (row) => [row.block, row.treatment].filter(Boolean).join(" / ");

const subject = (row) => `${term(row.disease)} · ${term(row.organ)}`;

/** Each treatment at the last date and over the season. The report has the dates before. */
function trialSection(rows) {
  const key = (row) => JSON.stringify([row.method, row.organ, row.disease, row.measure, row.over]);
  const last = new Map(rows.map((row) => [key(row), row.date]));
  const mean = (row) => [h("b", number(row.mean, 1)), row.se !== null && ` ± ${number(row.se, 1)}`, " ", row.letters];
  return [
    h("h2.section", text().trial.title),
    table(
      rows.filter((row) => row.date === last.get(key(row)) && row.measure !== "area"),
      [
        ["disease", subject],
        ["measure", (row) => text().measure_words[row.measure]],
        ["date", (row) => (row.over === "audpc" ? "AUDPC" : (row.date ?? "–"))],
        ["treatment", (row) => row.treatment],
        ["mean", mean, true],
      ],
    ),
    h("p.muted.under", text().trial.legend),
  ];
}

function thresholdSection(rows) {
  const verdict = (row) => [
    h(row.verdict === "above" ? "b.warn" : "span", text().survey[row.verdict]),
    row.more_clusters !== null &&
      h("small", " ", t(row.cluster === "tree" ? "moreTrees" : "morePhotos", { n: row.more_clusters })),
  ];
  return [
    h("h2.section", text().survey.thresholds),
    table(rows, [
      ["block", plot],
      ["disease", subject],
      ["measure", (row) => text().measure_words[row.measure]],
      ["threshold", (row) => String(row.threshold_pct), true],
      ["figure", (row) => range(...estimate(row, "value")), true],
      ["verdict", verdict],
    ]),
  ];
}

function diseaseSection(rows) {
  const [{ disease, organ, method, scale, units }] = rows;
  const measure = units === null ? "photo_share" : "incidence";
  return [
    h(
      "h2.section",
      swatch(colourOf(disease)),
      term(disease),
      h("small", [term(organ), term(method), scale && t("onScale", { scale })].filter(Boolean).join(" · ")),
    ),
    table(rows, [
      ["block", plot],
      ["date", (row) => row.date ?? "–"],
      [measure, (row) => h(".estimate", h("span", range(...estimate(row, measure))), gauge(...estimate(row, measure)))],
      units === null
        ? ["lesions", (row) => number(row.lesions), true]
        : ["diseased", (row) => `${number(row.diseased)} / ${number(row.units)}`, true],
      scale && ["dsi", (row) => number(row.dsi, 1), true],
      rows.some((row) => row.area_pct !== null) && [
        "area",
        (row) => (row.area_estimated ? "≈ " : "") + number(row.area_pct, 1),
        true,
      ],
      rows.some((row) => row.unknown) && ["unknownCount", (row) => number(row.unknown), true],
      rows[0].audit && ["audit", (row) => h(row.audit === "audited" ? "span" : "span.warn", term(row.audit))],
    ]),
  ];
}

export async function surveyResult(element, id) {
  const path = `/surveys/${encodeURIComponent(id)}`;
  const survey = await get(path);
  about.colours = { ...about.colours, ...survey.colours };
  const notes = survey.messages ?? survey.notes;
  const groups = new Map();
  for (const row of survey.summary) {
    const key = JSON.stringify([row.method, row.organ, row.disease]);
    groups.set(key, [...(groups.get(key) ?? []), row]);
  }
  const cases = (rows) => rows.reduce((sum, row) => sum + (row.diseased ?? row.lesions), 0);
  const found = [...groups.values()].filter(cases).sort((a, b) => cases(b) - cases(a));

  async function remove() {
    if (!(await ask(t("deleteSurvey"), h("p", t("deleteSurveyHint")), t("delete"), "danger"))) return;
    await call("DELETE", path);
    location.replace("#/survey");
  }

  const title = h("h1", survey.title);
  const rename = () =>
    askName(t("rename"), title.textContent, t("renameSurveyHint"), async (name) =>
      fill(title, (await call("PATCH", path, {}, { title: name })).title),
    );
  const methods = new Set(survey.efficacy.map((row) => row.method));
  const link = (name) => url(`${path}/${name}`, { language: language() });
  const file = (name) => h("a.chip", { href: link(name), download: name }, icon("download"), name);
  const count = (key) => [key, (row) => number(row[key]), true];
  fill(
    element,
    h(
      ".heading.row.apart",
      h(
        "div",
        h(".title", title, iconButton("edit", t("rename"), rename)),
        h(
          "p.muted",
          [
            moment(survey.created_at),
            t(survey.has_coordinates ? "withCoordinates" : "withoutCoordinates"),
            ...Object.entries(survey.accounting)
              .filter(([, n]) => n)
              .map(([status, n]) => t("filesWith", { n, status: term(status) })),
          ].join(" · "),
        ),
      ),
      h(
        ".row.actions",
        h("a.button.primary", { href: link("report.html"), target: "_blank" }, icon("report"), t("openReport")),
        iconButton("remove", t("deleteSurvey"), remove),
      ),
    ),
    survey.trial.length > 0 && trialSection(survey.trial),
    survey.thresholds.length > 0 && thresholdSection(survey.thresholds),
    notes.length > 0 &&
      h(
        "ul.notice.under",
        notes.map((note) => h("li", say(note))),
      ),
    found.length
      ? found.map(diseaseSection)
      : h("p.nothing", t(survey.summary.some((row) => row.units !== 0) ? "noDisease" : "nothingAssessed")),
    survey.rows_left_out > 0 && h("p.muted", t("moreRows", { n: survey.rows_left_out })),
    found.length > 0 && h("p.muted.under", t("figuresHint")),
    survey.efficacy.length > 0 && [
      h("h2.section", t("efficacyTitle", { control: survey.efficacy[0].control })),
      table(
        survey.efficacy.filter((row) => row.control_pct || row.treated_pct),
        [
          ["treatment", (row) => row.treatment],
          ["date", (row) => row.date ?? "–"],
          ["disease", (row) => term(row.disease)],
          ["organ", (row) => term(row.organ)],
          methods.size > 1 && ["method", (row) => term(row.method)],
          ["measure", (row) => text().measure_words[row.measure]],
          ["efficacy", efficacy, true],
        ],
      ),
    ],
    survey.agreement.length > 0 && [
      h("h2.section", t("agreement")),
      table(survey.agreement, [
        ["model", (row) => row.method],
        ...["photos", "matched", "missed", "false"].map(count),
        ["sameDisease", (row) => number(row.same_disease_pct, 1), true],
        ["gradeKappa", (row) => number(row.grade_kappa, 2), true],
      ]),
    ],
    survey.reading && [h("h2.section", t("howRead")), h(".stack", readingParts(survey.reading))],
    h("h2.section", t("download")),
    h(".row", survey.files.map(file)),
  );
}
