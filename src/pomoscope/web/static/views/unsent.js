// Above every view: the files that have not reached the computer.

import { ask } from "../dialogs.js";
import { h, refill } from "../dom.js";
import { explain, t } from "../language.js";
import { discard, retry, unsent, watch } from "../outbox.js";

const SHOWN = 3;

export function showUnsent() {
  const letters = unsent();

  async function giveUp() {
    const hint = letters.some(({ shot }) => shot) ? "discardShotsHint" : "discardHint";
    if (await ask(t("notSent", { n: letters.length }), h("p", t(hint)), t("discard"), "danger")) await discard(letters);
  }

  const rows = letters.slice(0, SHOWN).map(({ name, error }) => h("li", `${name}: ${explain(error)}`));
  refill(
    document.getElementById("unsent"),
    letters.length > 0 &&
      h(
        ".notice.row.apart",
        h(
          "div",
          h("b", t("notSent", { n: letters.length })),
          " ",
          t(letters.every(({ safe }) => safe) ? "keptUntilSent" : "keepPageOpen"),
          h("ul", rows, letters.length > SHOWN && h("li", t("andMore", { n: letters.length - SHOWN }))),
        ),
        h(
          ".row",
          h("button", { name: "retry", onclick: () => retry() }, t("retry")),
          h("button", { name: "discard", onclick: giveUp }, t("discard")),
        ),
      ),
  );
}

watch(showUnsent);
