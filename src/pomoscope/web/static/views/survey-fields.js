// The survey form's controls. Each is named like the API's field, and has the phrase of that name as its label.

import { call } from "../api.js";
import { field, fill, h, select } from "../dom.js";
import { icon, iconButton } from "../icons.js";
import { t, text } from "../language.js";

export const labelOf = (name) => (Object.hasOwn(text().fields, name) ? text().fields[name] : name);

const hintOf = (name) => text().hints[name];

/** Controls that show `asked`, and call `set(name, value)` when the user changes one. */
export function surveyFields(asked, set) {
  const typed = (name, more) => {
    const oninput = ({ target }) => set(name, target.value.trim() || undefined);
    const input = h("input", { name, maxlength: 200, value: asked[name], oninput, ...more });
    return field(labelOf(name), input, hintOf(name));
  };

  /** `options` are [value, label]. An answer to a question may have given a value that is not among them. */
  function chosen(name, options, labelFor = String) {
    const known = !asked[name] || options.some(([value]) => value === asked[name]);
    const all = [["", t("automatic")], ...options, ...(known ? [] : [[asked[name], labelFor(asked[name])]])];
    const onchange = ({ target }) => set(name, target.value || undefined);
    const marked = all.map(([value, label]) => [value, label, value === asked[name]]);
    return field(labelOf(name), select({ name, onchange }, marked), hintOf(name));
  }

  const ticked = (name, whenTicked) =>
    h(
      "label.choice",
      h("input", {
        type: "checkbox",
        name,
        checked: asked[name] === whenTicked,
        onchange: ({ target }) => set(name, target.checked ? whenTicked : undefined),
      }),
      h("span", h("b", labelOf(name)), h("small", hintOf(name))),
    );

  /** Files are sent as soon as they are chosen. `key` is the field of `asked` that gets their names. */
  function attached(name, accept, { multiple = false, key = name, isOwn = () => true } = {}) {
    const names = h("span.row");
    const show = () => {
      const files = [asked[key] ?? []].flat().filter(isOwn);
      const clear = iconButton("close", t("clear"), () => (set(key, undefined), show()));
      fill(names, h("small", files.join(", ") || t("noFile")), files.length > 0 && clear);
    };

    async function onchange() {
      const files = [...input.files];
      input.value = "";
      const stored = await Promise.all(files.map((file) => call("POST", "/attachments", { name: file.name }, file)));
      if (stored.length) set(key, multiple ? stored.map((each) => each.name) : stored[0].name);
      show();
    }

    const input = h("input", { type: "file", name, accept, multiple, hidden: true, onchange });
    const choose = { type: "button", "aria-label": labelOf(name), onclick: () => input.click() };
    show();
    return h(
      ".field",
      h("span", labelOf(name)),
      h(".row", h("button", choose, icon("folder"), t("choose")), names, input),
      h("small", hintOf(name)),
    );
  }

  return { typed, chosen, ticked, attached };
}
