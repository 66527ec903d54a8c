// How far a batch's sending and analysis have come, and what went wrong on the way.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { percent, t, translated } from "../language.js";
import { send, transferOf } from "../sending.js";

const FAILURES_SHOWN = 5;

export function progressPart(id, onChange) {
  const analysis = (method) => call(method, `/batches/${id}/analysis`).then(onChange);
  const cancel = () => (transferOf(id)?.active && transferOf(id).stop.abort(), analysis("DELETE"));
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

  function show(batch) {
    const transfer = transferOf(id);
    const { active, failures = [], skipped = 0 } = transfer ?? {};
    const share = active ? transfer.sent / (transfer.bytes || 1) : batch.total ? batch.done / batch.total : null;
    running.hidden = !active && !["waiting", "running"].includes(batch.state);
    fill(
      words,
      t(active ? "sending" : running.hidden ? "done" : batch.state),
      share !== null && h("span", ` ${percent(share)}`),
    );
    if (share === null) bar.removeAttribute("value");
    else bar.value = share;

    if (shown === (shown = [batch.state, active, failures.length, skipped].join())) return;
    const retry = () => (send(id, failures), onChange());
    const unsent = failures.slice(0, FAILURES_SHOWN).map(({ name, cause }) => h("li", `${name}: ${cause}`));
    fill(
      notices,
      !active && batch.state === "paused" && notice(t("pausedHint"), ...resume),
      batch.state === "failed" && notice(translated(batch.error), ...resume),
      !active &&
        unsent.length > 0 &&
        notice(
          [h("b", t("notSent", { n: failures.length })), h("ul", unsent)],
          { name: "retry", onclick: retry },
          t("retry"),
        ),
      skipped > 0 && h("p.muted", t("skipped", { n: skipped })),
    );
  }

  function fail(message) {
    [shown, running.hidden] = [null, true];
    fill(notices, notice(message));
  }

  return { element: h("div", running, notices), show, fail };
}
