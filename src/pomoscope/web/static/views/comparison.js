// Two analyses of the same photos, side by side.

import { about, batchPath, get } from "../api.js";
import { field, h, once, refill, select } from "../dom.js";
import { moment, percent, t } from "../language.js";
import { titleOf } from "./home.js";
import { tile } from "./tile.js";

const settingsOf = (batch) => t("madeWith", { model: batch.model, confidence: percent(batch.confidence) });

export function comparisonPart(id, host) {
  const { filter } = host;
  const element = h(".stack");
  let [batch, others, page, pairs] = [null, [], null, []];

  async function load(start = 0) {
    const { other, all } = filter;
    const reply = other && (await get(`${batchPath(id)}/comparison`, { other, all, start }));
    if (other !== filter.other || all !== filter.all) return;
    [page, pairs] = [reply, [...pairs.slice(0, start), ...(reply?.pairs ?? [])]];
    about.colours = { ...about.colours, ...page?.colours };
    render();
  }

  const choose = (change) => (Object.assign(filter, change), host.remember(), load());

  function pair({ own, other, differences }) {
    const there = () => (location.hash = `#/batch/${filter.other}?${new URLSearchParams({ source: other.source })}`);
    const words = differences.map((kind) => t(`differs_${kind}`)).join(" · ");
    const verdict = () => h(words ? "small.warn" : "small", words || t("same"));
    return h(
      ".pair",
      tile(id, { result: own }, () => host.open(own), verdict()),
      tile(filter.other, { result: other }, there, verdict()),
    );
  }

  function render() {
    if (!others.length) return refill(element, h("p.nothing", t("nothingToCompare")));
    const other = others.find((each) => each.id === filter.other);
    const label = (each) => [titleOf(each), settingsOf(each), moment(each.created_at)].join(" · ");
    const options = others.map((each) => [each.id, label(each), each === other]);
    const onchange = ({ target }) => choose({ other: target.value || null });
    const showAll = ({ target }) => choose({ all: target.checked ? "true" : null });
    refill(
      element,
      field(t("compareWith"), select({ name: "other", onchange }, [["", "–"], ...options]), t("compareHint")),
      page && [
        h(
          ".row.apart",
          h(
            "div",
            h("p.figure", t("differing", { n: page.differing, shared: page.shared })),
            page.unpaired > 0 && h("small", t("unpaired", { n: page.unpaired })),
          ),
          h(
            "label.row",
            h("input", { type: "checkbox", name: "all", checked: Boolean(filter.all), onchange: showAll }),
            t("showSame"),
          ),
        ),
        pairs.length > 0 && h("p.muted", t("leftAndRight", { left: settingsOf(batch), right: settingsOf(other) })),
        h(".grid.pairs", pairs.map(pair)),
        page.next !== null && h("button.more", { onclick: once(() => load(page.next)) }, t("showMore")),
      ],
    );
  }

  return {
    element,
    reel: async () => pairs.map(({ own }) => own),
    async refresh(status) {
      batch = status;
      others = (await get("/batches")).filter((each) => each.id !== id && each.photos);
      const related = others.find((each) => each.copy_of === id || each.id === batch.copy_of);
      if (!others.some((each) => each.id === filter.other)) filter.other = related?.id ?? null;
      await load();
    },
  };
}
