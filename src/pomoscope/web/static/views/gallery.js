// A batch's photos, filtered by disease and grade.

import { about, batchPath, call, filePath, get, sameKey, url } from "../api.js";
import { dialog } from "../dialogs.js";
import { h, once, refill, swatch } from "../dom.js";
import { icon } from "../icons.js";
import { number, symptoms, t, term } from "../language.js";
import { colourOf, isDiseased } from "../marks.js";
import { tile } from "./tile.js";

const PAGE = 60;
const SHOWS = ["unreviewed", "doubtful", "edited", "confirmed", "empty", "unassessed", "unreadable"];

export function galleryPart(id, host) {
  const [path, { filter }] = [batchPath(id), host];
  const [filters, grid] = [h("div"), h(".grid")];
  const more = h("button.more", { hidden: true, onclick: () => extend() }, t("showMore"));
  let [page, items, tiles, loading] = [null, [], new Map(), Promise.resolve()];

  // Loads wait for one another, so that pages cannot overtake each other.
  const inTurn = (step) =>
    (loading = loading
      .catch(() => {})
      .then(step)
      .then(render));
  const fetchPage = async (start, limit = PAGE) =>
    (page = await get(`${path}/items`, { ...filter, start, limit })).items;
  const extend = () => inTurn(async () => page.next !== null && items.push(...(await fetchPage(page.next))));
  const reload = (count) =>
    inTurn(async () => {
      const fresh = await fetchPage(0, Math.min(count, 500));
      while (fresh.length < count && page.next !== null) fresh.push(...(await fetchPage(page.next, 500)));
      items = fresh;
    });

  /** The photos that the filters leave, or all if those no longer include this one. */
  async function reel(key) {
    const matching = await get(`${path}/keys`, filter);
    return matching.some((each) => sameKey(each, key)) ? matching : get(`${path}/keys`);
  }

  const putBack = (source) => call("DELETE", `${path}/removed`, { source }).then(host.changed);
  const removedRow = (source) =>
    h("li", source, " ", h("button.link", { name: "putBack", onclick: once(() => putBack(source)) }, t("putBack")));

  function chips(kind, entries) {
    const count = (value) => (Object.hasOwn(page.counts[kind], value) ? page.counts[kind][value] : 0);
    const chip = ([value, label, colour]) =>
      h(
        "button.chip",
        {
          name: `${kind}-${value}`,
          "aria-pressed": filter[kind] === value,
          onclick: () => ((filter[kind] = filter[kind] === value ? null : value), host.remember(), reload(PAGE)),
        },
        colour && swatch(colour),
        label,
        h("b", number(count(value))),
      );
    const offered = entries.filter(([value]) => count(value) || filter[kind] === value);
    return (
      offered.length > 0 &&
      h(".filter", { role: "group", "aria-label": t(kind) }, h("span", t(kind)), h(".row", offered.map(chip)))
    );
  }

  function play(source, file) {
    const video = h("video", {
      src: url(`${path}/results/${filePath(file)}`),
      controls: true,
      autoplay: true,
      muted: true,
      playsinline: true,
    });
    dialog(source, video).classList.add("wide");
  }

  function render() {
    about.colours = { ...about.colours, ...page.colours };
    const counts = new Map([...(filter.disease ? [[filter.disease, 0]] : []), ...Object.entries(page.diseases)]);
    const diseases = [...counts].sort(
      ([a, m], [b, n]) => isDiseased({ disease: b }) - isDiseased({ disease: a }) || n - m,
    );
    const grades = (page.run?.scale?.grades ?? []).map(({ name }, index) => [
      name,
      term(name),
      page.grade_colours[index],
    ]);
    const videos = Object.entries(page.videos).map(([source, file]) =>
      h("button.chip", { onclick: () => play(source, file) }, icon("play"), source),
    );
    refill(
      filters,
      page.run &&
        h(
          ".card.filters",
          diseases.length > 0 &&
            h(
              ".shares",
              diseases.map(([name, count]) =>
                h("i", { title: term(name), style: { flex: count, background: colourOf(name) } }),
              ),
            ),
          chips(
            "disease",
            diseases.map(([name]) => [name, term(name), colourOf(name)]),
          ),
          chips("grade", grades.slice(1)),
          chips(
            "show",
            SHOWS.map((name) => [name, t(name)]),
          ),
          h("small.whole", t("chipsHint", { n: page.matching })),
          videos.length > 0 && h(".filter", h("span", t("video")), h(".row", videos)),
          filter.disease &&
            symptoms(filter.disease) &&
            h("p.symptoms", { style: { "border-color": colourOf(filter.disease) } }, symptoms(filter.disease)),
        ),
      page.removed.length > 0 &&
        h(
          "details.names",
          { open: filters.querySelector(".names")?.open },
          h("summary", t("removedCount", { n: page.removed.length })),
          h("ul.scrolling", page.removed.map(removedRow)),
        ),
      !items.length && Object.values(filter).some(Boolean) && h("p.nothing", t("noMatch")),
    );
    // Tiles that have not changed stay as they are, so that pictures do not flicker while results come in.
    tiles = new Map(
      items
        .map((item) => [JSON.stringify(item), item])
        .map(([key, item]) => [key, tiles.get(key) ?? tile(id, item, () => host.open(item.result))]),
    );
    const wanted = [...tiles.values()];
    wanted.forEach(
      (each, place) => grid.children[place] === each || grid.insertBefore(each, grid.children[place] ?? null),
    );
    while (grid.children.length > wanted.length) grid.lastChild.remove();
    more.hidden = page.next === null;
  }

  new IntersectionObserver(([entry]) => entry.isIntersecting && extend(), { rootMargin: "400px" }).observe(more);
  return {
    element: h("div", filters, grid, more),
    refresh: () => reload(Math.max(PAGE, items.length)),
    reel,
    first: () => items[0]?.result,
  };
}
