// Dialogs and passing messages.

import { field, fill, h, once } from "./dom.js";
import { iconButton } from "./icons.js";
import { t } from "./language.js";

const message = document.getElementById("toast");
let hiding;

/** `action` is a button to show beside the message. */
export function toast(words, action) {
  // An open dialog makes all outside it deaf to clicks, so the message lives in that dialog until it closes.
  const host = [...document.querySelectorAll("dialog[open]")].at(-1);
  const show = (parent) => (parent.append(message), message.hidePopover?.(), message.showPopover?.());
  fill(message, words, action).hidden = false;
  show(host ?? document.body);
  host?.addEventListener("close", () => show(document.body), { once: true });
  clearTimeout(hiding);
  hiding = setTimeout(() => (message.hidden = true), (action ? 10_000 : 4000) + 40 * words.length);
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

/** Asks for another name, and stays open if `save(name)` fails. */
export function askName(title, name, hint, save) {
  const input = h("input", { name: "name", value: name, maxlength: 200, required: true, autofocus: true });
  const onsubmit = once(async () => (await save(input.value.trim()), element.close()));
  const element = dialog(
    title,
    h("form.stack", { onsubmit }, field(t("newName"), input, hint), h(".row.end", h("button.primary", t("save")))),
  );
  input.select();
}
