// Choosing a result folder on this computer, to review it where it lies.

import { call, get } from "../api.js";
import { dialog } from "../dialogs.js";
import { field, fill, h, once } from "../dom.js";
import { icon } from "../icons.js";
import { explain, t } from "../language.js";

export function showFolders() {
  const input = h("input", { name: "path", spellcheck: "false" });
  const [entries, problem] = [h(".entries.scrolling"), h("p.notice", { hidden: true, role: "alert" })];

  async function go(path, opening = true) {
    try {
      const listing = await get("/folders", { path });
      if (opening && listing.holds_results) {
        const [batch] = await call("POST", "/folders", {}, { path: listing.path });
        location.hash = `#/batch/${batch.id}`;
      }
      [input.value, problem.hidden] = [listing.path, true];
      fill(
        entries,
        listing.parent && entry(listing.parent, "up", t("parentFolder")),
        listing.folders.map((each) => entry(each.path, "folder", each.name, each.holds_results)),
      );
    } catch (error) {
      fill(problem, explain(error)).hidden = false;
    }
  }

  const entry = (path, picture, name, holdsResults = false) =>
    h(
      "button.entry",
      { type: "button", onclick: once(() => go(path, holdsResults)) },
      h("span.row", icon(picture), name),
      holdsResults && h("span.badge.confirmed", t("holdsResults")),
    );
  dialog(
    t("openFolder"),
    h("p.muted", t("openFolderHint")),
    h(
      "form.row.bottom",
      { onsubmit: once(() => go(input.value)) },
      field(t("folderPath"), input),
      h("button.primary", { name: "open" }, t("open")),
    ),
    problem,
    entries,
  );
  go(null, false);
}
