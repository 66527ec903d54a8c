// Asking for a survey, and the list of earlier ones.

import { about, call, get } from "../api.js";
import { field, fill, h, select } from "../dom.js";
import { icon } from "../icons.js";
import { explain, moment, percent, t, term } from "../language.js";
import { contentsOf, titleOf } from "./home.js";
import { surveyResult } from "./survey-result.js";

const TABLES = ".csv,.tsv,.txt,.xlsx,.xlsm,.xls,.ods";
const FOLDERS = [
  "block",
  "block/tree",
  "block/date",
  "date/block",
  "block/tree/date",
  "date/block/tree",
  "treatment/block/tree/date",
];

async function asked(form) {
  const data = new FormData(form);
  const attach = async (file) => (await call("POST", "/attachments", { name: file.name }, file)).name;
  const attached = (name) =>
    Promise.all(
      data
        .getAll(name)
        .filter((file) => file.name)
        .map(attach),
    );
  const given = (name) => data.get(name).trim() || undefined;
  return {
    batches: data.getAll("batches"),
    tables: await attached("tables"),
    photo_list: (await attached("photo_list"))[0],
    blocks: (await attached("blocks"))[0],
    scale: (await attached("scale_file"))[0] ?? given("scale"),
    folders: given("folders"),
    control: given("control"),
    date_order: given("date_order"),
    title: given("title") ?? t("surveyTitle"),
    coordinates: !data.has("private"),
  };
}

function fileField(name, accept, multiple = false) {
  const names = h("small", t("noFile"));
  const input = h("input", { type: "file", name, accept, multiple, hidden: true });
  input.onchange = () => fill(names, [...input.files].map((file) => file.name).join(", ") || t("noFile"));
  const choose = h(
    "button",
    { type: "button", "aria-label": t(name), onclick: () => ((input.value = ""), input.onchange(), input.click()) },
    icon("folder"),
    t("choose"),
  );
  return h(".field", h("span", t(name)), h(".row", choose, names, input), h("small", t(`${name}Hint`)));
}

export async function surveyView(element, signal, id) {
  if (id) return surveyResult(element, id);
  const [batches, earlier] = await Promise.all([get("/batches"), get("/surveys")]);
  const ready = batches.filter((batch) => batch.state === "done");
  const problem = h("p.notice", { hidden: true, role: "alert" });
  const submit = h("button.primary", { name: "survey" }, icon("survey"), t("makeSurvey"));

  async function onsubmit(event) {
    event.preventDefault();
    submit.setAttribute("aria-busy", (submit.disabled = problem.hidden = true));
    try {
      const body = await asked(form);
      if (!body.batches.length && !body.tables.length) throw new Error(t("chooseSources"));
      const survey = await call("POST", "/surveys", {}, body);
      if (!signal.aborted) location.hash = `#/survey/${survey.id}`;
    } catch (error) {
      fill(problem, explain(error)).hidden = false;
    }
    submit.setAttribute("aria-busy", (submit.disabled = false));
  }

  const choice = (batch) =>
    h(
      "label.choice",
      h("input", { type: "checkbox", name: "batches", value: batch.id }),
      h(
        "span",
        h("b", titleOf(batch)),
        h(
          "small",
          [...contentsOf(batch), `${batch.model} ${percent(batch.confidence)}`, moment(batch.created_at)].join(" · "),
        ),
      ),
    );
  const automatic = ["", t("automatic")];
  const form = h(
    "form.split",
    { onsubmit },
    h(
      "section.card.stack",
      h(
        "fieldset",
        h("legend", t("whichPhotos")),
        ready.length ? h(".scrolling", ready.map(choice)) : h("p.muted", t("noBatches")),
      ),
      field(
        t("folders"),
        select({ name: "folders" }, [
          automatic,
          ...FOLDERS.map((pattern) => [pattern, pattern.split("/").map(term).join(" / ")]),
        ]),
        t("foldersHint"),
      ),
      fileField("tables", TABLES, true),
      problem,
      submit,
    ),
    h(
      "section.card.stack",
      field(t("title"), h("input", { name: "title", maxlength: 200, placeholder: t("surveyTitle") })),
      field(t("control"), h("input", { name: "control", maxlength: 200 }), t("controlHint")),
      h(
        "label.choice",
        h("input", { type: "checkbox", name: "private" }),
        h("span", h("b", t("private")), h("small", t("privateHint"))),
      ),
      h(
        "details",
        h("summary", t("moreOptions")),
        h(
          ".stack",
          fileField("blocks", ".geojson,.json"),
          fileField("photo_list", TABLES),
          field(
            t("dateOrder"),
            select({ name: "date_order" }, [automatic, ["dmy", t("dayFirst")], ["mdy", t("monthFirst")]]),
          ),
          field(t("scale"), select({ name: "scale" }, [automatic, ...about.scales.map((name) => [name, name])])),
          fileField("scale_file", ".yaml,.yml"),
        ),
      ),
    ),
  );
  const link = (survey) =>
    h(
      "a.entry",
      { href: `#/survey/${survey.id}` },
      h("span", h("b", survey.title), h("small", moment(survey.created_at))),
      icon("next"),
    );
  fill(
    element,
    h(".heading", h("h1", t("surveyTitle")), h("p.lead", t("surveyLead"))),
    form,
    earlier.length > 0 && [h("h2.section", t("earlierSurveys")), h(".entries", earlier.map(link))],
  );
  return {
    update(query) {
      const wanted = query.get("batch") ?? ready[0]?.id;
      for (const box of form.querySelectorAll('[name="batches"]')) box.checked = box.value === wanted;
    },
  };
}
