// Asking for a survey, checking how its input is read, and the list of earlier ones.

import { about, call, get } from "../api.js";
import { fill, h, once, refill } from "../dom.js";
import { icon } from "../icons.js";
import { explain, language, moment, percent, t } from "../language.js";
import { contentsOf, titleOf } from "./home.js";
import { labelOf, surveyFields } from "./survey-fields.js";
import { answerText, layout, questionPart, readingParts } from "./survey-reading.js";
import { surveyResult } from "./survey-result.js";
import { thresholds, thresholdsField } from "./survey-thresholds.js";

const TABLES = ".csv,.tsv,.txt,.xlsx,.xlsm,.xls,.ods";
const FOLDERS = [
  "block",
  "block/tree",
  "block/date",
  "date/block",
  "block/tree/date",
  "date/block/tree",
  "treatment/block/tree/date",
  "block/treatment/tree/date",
];
const SCALES = ["0-3", "0-4", "0-5", "0-9", "1-9", "0/1/3/5/7/9"];
const ENCODINGS = ["gb18030", "big5", "cp932", "cp949", "cp1252", "cp1250", "cp1251"];
const NOT_READ = ["title", "comment", "coordinates"]; // fields that do not change how the input is read
const ANSWERS = ["columns", "fill", "blanks"]; // fields that only questions set

// What the user has filled in. It outlasts a change of language, and ends when they leave the form.
let draft = null;
addEventListener("hashchange", () => (draft = null));

const earlierLink = ({ id, title, created_at, has_coordinates }) =>
  h(
    "a.entry",
    { href: `#/survey/${id}` },
    h("span", h("b", title), h("small", moment(created_at))),
    h(
      has_coordinates ? "span.badge.located" : "span.badge",
      has_coordinates && icon("pin"),
      t(has_coordinates ? "withCoordinates" : "withoutCoordinates"),
    ),
  );

export async function surveyView(element, signal, id) {
  if (id) return surveyResult(element, id);
  const [batches, earlier] = await Promise.all([get("/batches"), get("/surveys")]);
  const linked = new URLSearchParams(location.hash.split("?")[1]).get("batch");
  const offered = batches.filter((batch) => batch.state !== "empty");
  const ready = offered.filter((batch) => batch.state === "done").map((batch) => batch.id);
  draft ??= { asked: { batches: ready.filter((each) => each === linked) }, tickedByUser: false, answered: new Set() };
  const { asked } = draft;
  const own = draft;
  const [form, outcome] = [h(".split"), h("section.card.stack.under.outcome")];
  let version = 0;

  const hasSources = () => asked.batches.length > 0 || asked.tables?.length > 0;

  function set(name, value) {
    asked[name] = value;
    own.answered.delete(name);
    if (name === "tables") {
      for (const field of own.answered) delete asked[field]; // such as the scale, which was that of other tables
      if (value && !own.tickedByUser) asked.batches = []; // which the page had ticked, not the user
      showForm();
    }
    if (!NOT_READ.includes(name)) (version++, showOutcome());
  }

  function answer(option, key, value) {
    if (option !== "folders") own.answered.add(option);
    asked[option] = key == null ? value : { ...asked[option], [key]: value };
    showForm();
    return check();
  }

  function blame(error) {
    const control = error.field && form.querySelector(`[name="${CSS.escape(error.field)}"]`);
    control?.closest(".field, .choice")?.classList.add("blamed");
    control?.closest("details")?.setAttribute("open", "");
    const words = explain(error).replace(/`(\w+)`/g, (_, name) => `“${labelOf(name)}”`);
    return h("p.notice", { role: "alert" }, words);
  }

  async function check() {
    const mine = ++version;
    showOutcome(null, h("progress", { "aria-label": t("checkReading") }));
    try {
      if (!hasSources()) throw new Error(t("chooseSources"));
      const reading = await call("POST", "/survey-preview", {}, asked);
      if (mine === version) showOutcome(reading);
    } catch (error) {
      if (mine === version) showOutcome(null, blame(error));
    }
    if (mine === version) outcome.scrollIntoView({ block: "nearest" });
  }

  async function make(reading, button) {
    const names = [...offered.filter((each) => asked.batches.includes(each.id)).map(titleOf), ...(asked.tables ?? [])];
    button.setAttribute("aria-busy", (button.disabled = true));
    try {
      const title = asked.title ?? names.join(", ").slice(0, 200);
      const body = { ...asked, title, thresholds: thresholds(), language: language() };
      const survey = await call("POST", "/surveys", {}, body);
      if (!signal.aborted) location.hash = `#/survey/${survey.id}`;
    } catch (error) {
      showOutcome(reading, blame(error));
    }
  }

  function givenAnswers() {
    const given = ANSWERS.flatMap((option) =>
      option === "blanks"
        ? [[option, null, asked[option]]]
        : Object.entries(asked[option] ?? {}).map((pair) => [option, ...pair]),
    ).filter(([, , value]) => value);
    const chip = ([option, key, value]) =>
      h(
        "button.chip",
        { title: t("clear"), onclick: () => answer(option, key, undefined) },
        `${key ?? labelOf(option)}: ${answerText(option, key, value)}`,
        icon("close"),
      );
    return given.length > 0 && h(".row", h("small", t("yourAnswers")), given.map(chip));
  }

  function showOutcome(reading, notice) {
    const questions = reading?.questions ?? [];
    const submit = h("button.primary", { name: "survey" }, icon("survey"), t("makeSurvey"));
    submit.onclick = once(() => make(reading, submit));
    if (notice?.tagName !== "P") for (const each of form.querySelectorAll(".blamed")) each.classList.remove("blamed");
    refill(
      outcome,
      h("h2", t("howRead")),
      givenAnswers(),
      questions.map((question) => questionPart(question, answer)),
      reading && !questions.length && [h("p.muted", t("howReadHint")), readingParts(reading, answer)],
      notice,
      !reading && h("button.primary", { name: "preview", onclick: check }, icon("check"), t("checkReading")),
      reading && !questions.length && submit,
    );
  }

  function choice(batch) {
    const onchange = ({ target }) => {
      own.tickedByUser = true;
      set("batches", [...asked.batches.filter((each) => each !== batch.id), ...(target.checked ? [batch.id] : [])]);
    };
    const [checked, disabled] = [asked.batches.includes(batch.id), !ready.includes(batch.id)];
    const facts = [...contentsOf(batch), t("madeWith", { model: batch.model, confidence: percent(batch.confidence) })];
    return h(
      "label.choice",
      h("input", { type: "checkbox", name: "batches", value: batch.id, checked, disabled, onchange }),
      h(
        "span",
        h("b", titleOf(batch)),
        h("small", [...facts, moment(batch.created_at)].join(" · ")),
        disabled && h("small.warn", t(batch.state)),
      ),
    );
  }

  function showForm() {
    const { typed, chosen, ticked, attached } = surveyFields(asked, set);
    const plain = (names) => names.map((name) => [name, name]);
    const layouts = FOLDERS.map((pattern) => [pattern, layout(pattern)]);
    const [orders, encodings] = [["dmy", "mdy"], ENCODINGS].map((values) => values.map((each) => [each, t(each)]));
    fill(
      form,
      h(
        "section.card.stack",
        h(
          "fieldset",
          h("legend", labelOf("batches")),
          offered.length ? h(".scrolling", offered.map(choice)) : h("p.muted", t("noBatches")),
        ),
        chosen("folders", layouts, layout),
        ticked("main_only", true),
        attached("tables", TABLES, { multiple: true }),
      ),
      h(
        "section.card.stack",
        typed("title"),
        typed("control"),
        typed("comment", { maxlength: 600 }),
        thresholdsField(),
        ticked("coordinates", false),
        h(
          "details",
          { open: form.querySelector("details")?.open },
          h("summary", t("moreOptions")),
          h(
            ".stack",
            attached("blocks", ".geojson,.json,.kml,.kmz"),
            attached("photo_list", TABLES),
            chosen("date_order", orders),
            chosen("encoding", encodings),
            chosen("scale", plain([...about.scales, ...SCALES])),
            attached("scale_file", ".yaml,.yml", { key: "scale", isOwn: (name) => /\.ya?ml$/i.test(name) }),
          ),
        ),
      ),
    );
  }

  showForm();
  showOutcome();
  fill(
    element,
    h(".heading", h("h1", t("surveyTitle")), h("p.lead", t("surveyLead"))),
    form,
    outcome,
    earlier.length > 0 && [h("h2.section", t("earlierSurveys")), h(".entries", earlier.map(earlierLink))],
  );
  if (hasSources()) check();
}
