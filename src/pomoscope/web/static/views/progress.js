// How far a batch's sending and analysis have come, and which of its files are missing or were left out.

import { about, batchPath, call, get } from "../api.js";
import { ask } from "../dialogs.js";
import { fill, h, once, refill } from "../dom.js";
import { explain, percent, t } from "../language.js";
import { abandon, transferOf } from "../outbox.js";

const NAMES_SHOWN = 500;

/** A list that opens, of [name, remark]. */
const names = (summary, rows) =>
  h(
    "details.names",
    h("summary", summary),
    h(
      "ul.scrolling",
      rows.slice(0, NAMES_SHOWN).map(([name, remark]) => h("li", name, remark && h("small", ` – ${remark}`))),
      rows.length > NAMES_SHOWN && h("li", t("andMore", { n: rows.length - NAMES_SHOWN })),
    ),
  );

export function progressPart(id, onChange) {
  const analysis = (method) => call(method, `${batchPath(id)}/analysis`).then(onChange);
  const cancel = () => (transferOf(id)?.stop.abort(), analysis("DELETE"));
  const [words, bar] = [h("b", { role: "status" }), h("progress", { "aria-label": t("running") })];
  const running = h(
    ".card.progress",
    { hidden: true },
    words,
    bar,
    h("button", { name: "cancel", onclick: cancel }, t("cancel")),
  );
  const notices = h("div");
  let shown;

  const notice = (content, ...button) =>
    h(".notice.row.apart", h("div", content), button.length > 0 && h("button", ...button));
  const resume = [{ name: "continue", onclick: () => analysis("POST") }, t("continue")];

  async function goOnWithout() {
    if (!(await ask(t("goOnWithout"), h("p", t("goOnWithoutHint")), t("goOnWithout")))) return;
    await abandon(id);
    await call("DELETE", `${batchPath(id)}/promises`);
    onChange();
  }

  function stateNotice(batch) {
    if (batch.state === "failed") {
      return notice(explain({ code: batch.error_code, message: batch.error }), ...(batch.in_place ? [] : resume));
    }
    if (batch.state !== "paused") return null;
    if (!batch.in_place) return notice(t("pausedHint"), ...resume);
    return notice([t("unfinishedFolder"), about.opens_folders && batch.unfinished && h("pre", batch.unfinished)]);
  }

  async function show(batch) {
    const transfer = transferOf(id);
    const share = transfer ? transfer.sent / (transfer.bytes || 1) : batch.total ? batch.done / batch.total : null;
    running.hidden = !transfer && !["waiting", "running"].includes(batch.state);
    fill(
      words,
      t(transfer ? "sending" : running.hidden ? "done" : batch.state),
      share !== null && h("span", ` ${percent(share)}`),
    );
    if (share === null) bar.removeAttribute("value");
    else bar.value = share;

    const state = transfer ? "sending" : [batch.state, batch.missing, batch.left_out].join();
    if (state === shown) return;
    const listed = !transfer && (batch.missing || batch.left_out);
    const { missing = [], left_out = [] } = listed ? await get(`${batchPath(id)}/files`) : {};
    const lacking = missing.map(({ name }) => [name]);
    const unused = left_out.map(({ name, fate, same_as }) => [name, t(`fate_${fate}`, { name: same_as })]);
    refill(
      notices,
      missing.length > 0 &&
        notice(
          [h("b", t("missing", { n: missing.length })), " ", t("missingHint"), names(t("whichFiles"), lacking)],
          { name: "without", onclick: once(goOnWithout) },
          t("goOnWithout"),
        ),
      !transfer && stateNotice(batch),
      unused.length > 0 && names(t("leftOut", { n: unused.length }), unused),
    );
    shown = state;
  }

  function fail(message) {
    [shown, running.hidden] = [null, true];
    fill(notices, notice(message));
  }

  return { element: h("div", running, notices), show, fail };
}
