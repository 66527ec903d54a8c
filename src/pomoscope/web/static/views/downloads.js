// The files that a batch can give.

import { filePath, get, request, url } from "../api.js";
import { dialog } from "../dialogs.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { language, t } from "../language.js";
import { titleOf } from "./home.js";

export async function showDownloads(id) {
  const [batch, { shows, videos }] = await Promise.all([
    get(`/batches/${id}`),
    get(`/batches/${id}/items`, { limit: 0 }),
  ]);

  // Fetched first, not linked, so that the user sees that it is being made, or why it cannot be.
  async function save(button, path, name) {
    button.setAttribute("aria-busy", (button.disabled = true));
    try {
      const address = url(`/batches/${id}/${path}`, path.startsWith("results") ? { language: language() } : {});
      const href = URL.createObjectURL(await (await request(address)).blob());
      h("a", { href, download: `${titleOf(batch)} ${name}`.replace(/[\\/:*?"<>|,]/g, "-") }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } finally {
      button.setAttribute("aria-busy", (button.disabled = false));
    }
  }

  const entry = (path, title, hint, disabled = false) => {
    const name = decodeURIComponent(path.split("/").pop());
    return h(
      "button.entry",
      { name, disabled, onclick: (event) => save(event.currentTarget, path, name) },
      h("span", h("b", title), h("small", hint)),
      icon("download"),
    );
  };
  dialog(
    t("download"),
    h("p.muted", t("downloadHint")),
    h(
      ".entries",
      entry("results/findings.csv", t("table"), t("tableHint")),
      entry("results/photos.csv", t("photoTable"), t("photoTableHint")),
      entry("results/report.html", t("report"), t("reportHint")),
      Object.entries(videos).map(([source, file]) => entry(`results/${filePath(file)}`, t("markedVideo"), source)),
      entry("results.zip", t("everything"), t("everythingHint")),
      entry("dataset.zip", t("dataset"), t("datasetHint"), !shows.edited && !shows.confirmed),
    ),
  );
}
