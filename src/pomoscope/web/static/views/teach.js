// Teaching: the photos worth reviewing, the report on what the model learned from them, and analysing again.

import { about, batchPath, call, get, keyOf, sameKey } from "../api.js";
import { h, once, refill } from "../dom.js";
import { icon } from "../icons.js";
import { explain, number, percent, say, t, term } from "../language.js";
import { table } from "./table.js";
import { tile } from "./tile.js";

const SHOWN = 12;

const share = (value) => (value == null ? "–" : percent(value));
const mean = (rows, name) => rows.reduce((sum, row) => sum + row[name], 0) / rows.length;

function classTable(classes) {
  const title = (row) => [term(row.disease), " ", h("small", [term(row.organ ?? ""), row.new && t("newClass")].filter(Boolean).join(" · "))];
  return table(classes, [
    ["taughtClass", title],
    ["taughtExamples", (row) => number(row.examples), true],
    ["recallBefore", (row) => share(row.before), true],
    ["recallAfter", (row) => share(row.after), true],
    ["enoughExamples", (row) => (row.needs_more ? h("span.warn", t("needsMore")) : t("enough"))],
  ]);
}

export function teachPart(id, host) {
  const path = `${batchPath(id)}/teaching`;
  const element = h("div");
  let [batch, state, busy] = [null, null, false];

  async function learn(even_if_worse) {
    busy = true;
    render();
    try {
      state.last = await call("POST", path, {}, { even_if_worse });
      Object.assign(about, await get("/about"));
    } finally {
      busy = false;
      render();
    }
  }

  async function analyse(model) {
    await call("PUT", `${batchPath(id)}/model`, {}, { model });
    location.hash = `#/batch/${id}`;
  }

  function nextStep(model) {
    if (!model) {
      const keep = h("button", { name: "keepAnyway", disabled: busy, onclick: once(() => learn(true)) }, t("keepAnyway"));
      return h(".row", t("notKept"), keep);
    }
    if (model === batch.model) return h("p.muted", t("taughtInUse", { model }));
    if (batch.in_place) return h("p", t("taughtInPlace", { model }));
    const onclick = once(() => analyse(model));
    return h("button.primary", { name: "analyseTaught", disabled: busy, onclick }, icon("again"), t("analyseTaught", { model }));
  }

  function report({ model, report: { assessment, notes } }) {
    const { classes, old_classes: old, old_to_new, suspects, worse } = assessment;
    const suspect = (each) =>
      h("li", h("button.link", { onclick: () => host.open({ source: each.photo }) }, each.photo), " ", t("suspectLabel", each));
    const [before, after] = ["before", "after"].map((name) => share(mean(old, name)));
    return h(
      "section.stack.tight.learned",
      h("h2.section", t("learned")),
      h("p.muted", t("learnedHow")),
      classTable(classes),
      old.length > 0 && h("p", t("oldClasses", { before, after, toNew: number(100 * old_to_new, 1) })),
      suspects.length > 0 && [h("h3", t("checkLabels")), h("ul.scrolling", suspects.map(suspect))],
      notes.map((note) => h("p.muted", say(note))),
      worse.length > 0 && h("p.notice", h("b", t("worseTitle")), " ", worse.map(say).join(" ")),
      h("div", nextStep(model)),
    );
  }

  function actions() {
    const { teachable, reviewed, suggested, error } = state;
    if (!teachable) {
      const waits = ["waiting", "running"].includes(batch.state) || !(batch.photos || batch.videos);
      return h("p.muted", waits ? t("teachNeeds") : explain(error ?? { code: "unteachable" }));
    }
    const primary = (is) => (is ? "button.primary" : "button");
    return [
      h("p.figure", t("teachReviewed", { n: reviewed })),
      suggested.length > 0 &&
        h(primary(!reviewed), { name: "reviewUseful", onclick: () => host.open(suggested[0].result) }, icon("check"), t("reviewUseful")),
      h(
        primary(reviewed),
        { name: "learn", disabled: busy || !reviewed, onclick: once(() => learn(false)) },
        t(busy ? "learning" : "learn"),
      ),
      h("small", t("teachAudited")),
    ];
  }

  function render() {
    const steps = ["teachStep1", "teachStep2", "teachStep3"].map((step) => h("li", t(step)));
    const offered = state.suggested.slice(0, SHOWN).map((item) => tile(id, item, () => host.open(item.result)));
    refill(
      element,
      h(
        ".split",
        h("section.card", h("h2", t("teachTitle")), h("p", t("teachLead")), h("ol", steps)),
        h("section.card.stack", actions()),
      ),
      state.last && report(state.last),
      offered.length > 0 && [h("h2.section", t("mostUseful")), h(".grid", offered)],
    );
  }

  return {
    element,
    hint: t("teachHint"),
    /** The suggestions; or, for a photo whose label is to be checked, the whole batch. */
    async reel(key) {
      const keys = (state ?? (await get(path))).suggested.map(({ result }) => keyOf(result));
      return keys.some((each) => sameKey(each, key)) ? keys : get(`${batchPath(id)}/keys`);
    },
    async refresh(status) {
      batch = status;
      if (busy) return;
      state = await get(path).catch((error) => (error.code === "model_absent" ? { error, suggested: [] } : Promise.reject(error)));
      render();
    },
  };
}
