// A batch's photos, filtered by disease and grade.

import { about, filePath, get, pictureUrl, url } from "../api.js";
import { dialog } from "../dialogs.js";
import { h, refill, swatch } from "../dom.js";
import { icon } from "../icons.js";
import { number, symptoms, t, term, translated } from "../language.js";
import { colourOf, isDiseased, shapes, tags } from "../marks.js";

const PAGE = 60;
const SHOWS = ["unreviewed", "edited", "confirmed", "empty", "unreadable"];

export function galleryPart(id, open) {
  const filter = { disease: null, grade: null, show: null };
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
    (page = await get(`/batches/${id}/items`, { ...filter, start, limit })).items;
  const extend = () => inTurn(async () => page.next !== null && items.push(...(await fetchPage(page.next))));
  const reload = (count) =>
    inTurn(async () => {
      const fresh = await fetchPage(0, Math.min(count, 500));
      while (fresh.length < count && page.next !== null) fresh.push(...(await fetchPage(page.next, 500)));
      items = fresh;
    });

  function view(index) {
    const at = async (place) => (place >= items.length && (await extend()), items[place]?.result);
    open(page.run, { total: page.matching, at }, index);
  }

  function tile(item) {
    const { result, review } = item;
    const failed = result.status === "error";
    const place = () =>
      items.findIndex((each) => each.result.source === result.source && each.result.frame === result.frame);
    return h(
      "button.tile",
      { onclick: () => view(place()), title: result.source },
      h(
        failed ? ".thumb.warn" : ".thumb",
        failed
          ? icon("warning")
          : [
              h("img", { src: pictureUrl(id, result, "thumbnail"), alt: "", loading: "lazy" }),
              shapes(result, null, "xMidYMid slice"),
            ],
        review !== "unreviewed" && h(`span.badge.${review}`, icon(review === "edited" ? "edit" : "check"), t(review)),
      ),
      h(
        ".caption",
        failed
          ? h("span.warn", translated(result.error))
          : h("span.tags", result.findings.length ? tags(result.findings) : h("span.muted", t("empty"))),
        h(
          "small.name",
          h("bdi", result.source, result.frame != null && ` · ${t("atSeconds", { s: number(result.time_s, 1) })}`),
        ),
      ),
    );
  }

  function chips(kind, entries) {
    const chip = ([value, label, count, colour]) =>
      h(
        "button.chip",
        {
          name: `${kind}-${value}`,
          "aria-pressed": filter[kind] === value,
          onclick: () => ((filter[kind] = filter[kind] === value ? null : value), reload(PAGE)),
        },
        colour && swatch(colour),
        label,
        h("b", number(count ?? 0)),
      );
    const offered = entries.filter(([value, , count]) => count || filter[kind] === value);
    return (
      offered.length > 0 &&
      h(".filter", { role: "group", "aria-label": t(kind) }, h("span", t(kind)), h(".row", offered.map(chip)))
    );
  }

  function play(source, file) {
    const video = h("video", {
      src: url(`/batches/${id}/results/${filePath(file)}`),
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
      page.grades[name],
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
            diseases.map(([name, count]) => [name, term(name), count, colourOf(name)]),
          ),
          chips("grade", grades.slice(1)),
          chips(
            "show",
            SHOWS.map((name) => [name, t(name), page.shows[name]]),
          ),
          videos.length > 0 && h(".filter", h("span", t("video")), h(".row", videos)),
          filter.disease &&
            symptoms(filter.disease) &&
            h("p.symptoms", { style: { "border-color": colourOf(filter.disease) } }, symptoms(filter.disease)),
        ),
      !items.length && Object.values(filter).some(Boolean) && h("p.nothing", t("noMatch")),
    );
    // Tiles that have not changed stay as they are, so that pictures do not flicker while results come in.
    tiles = new Map(
      items.map((item) => [JSON.stringify(item), item]).map(([key, item]) => [key, tiles.get(key) ?? tile(item)]),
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
    openFirst: () => view(0),
  };
}
