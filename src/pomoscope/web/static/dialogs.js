// Dialogs and passing messages.

import { fill, h } from "./dom.js";
import { iconButton } from "./icons.js";
import { t } from "./language.js";

let hiding;

export function toast(message) {
  const element = document.getElementById("toast");
  fill(element, message).hidden = false;
  element.hidePopover?.(); // shown afresh, so that it lies above any dialog
  element.showPopover?.();
  clearTimeout(hiding);
  hiding = setTimeout(() => (element.hidden = true), 4000 + 40 * message.length);
}

export function dialog(title, ...content) {
  const element = h(
    "dialog.sheet",
    {
      "aria-label": title,
      onclose: () => element.remove(),
      onclick: (event) => event.target === element && element.close(),
    },
    h(
      ".sheet-body",
      h(
        "header",
        h("h2", title),
        iconButton("close", t("close"), () => element.close()),
      ),
      content,
    ),
  );
  document.body.append(element);
  element.showModal();
  return element;
}

/** Resolves to whether the user chose `action`. */
export function ask(title, content, action, kind = "primary") {
  return new Promise((resolve) => {
    const element = dialog(
      title,
      content,
      h(
        ".row.end",
        h("button", { onclick: () => element.close() }, t("cancel")),
        h(`button.${kind}`, { onclick: () => element.close("yes") }, action),
      ),
    );
    element.addEventListener("close", () => resolve(element.returnValue === "yes"));
  });
}
