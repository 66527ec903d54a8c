// One photo at full size, to look at closely and to correct.

import { pictureUrl } from "../api.js";
import { fill, h, refill } from "../dom.js";
import { icon, iconButton } from "../icons.js";
import { number, t } from "../language.js";
import { labels, rectangle, shapes } from "../marks.js";
import { diseaseKeys } from "./keys.js";
import { organsOf, panel } from "./panel.js";
import { Review } from "./review.js";
import { zoomable } from "./zoom.js";

const layers = { box: true, mask: true };

/**
 * `reel` is what to step through: {total, at(index)}, where `at` resolves to a source and frame, or to nothing past
 * the end. `hint` stands above the findings. Returns the dialog, with `settled` for when all is saved.
 */
export function openViewer(id, run, reel, index, { hint, onShow }) {
  const review = new Review(id, run, render);
  const keys = diseaseKeys(review.modelDiseases, run.unit);
  const act = (step) => () => review.queue(step);
  const [bar, tools, side, foot, marks] = [h("header"), h(".tools"), h(".side"), h("footer"), h(".marks")];
  const layer = h(".layer");
  const stage = h(".stage", layer);
  const element = h("dialog.viewer", { tabindex: -1 }, bar, h(".canvas", stage, tools), h("aside", side, foot));
  let [picture, drawing, rubber] = [null, false, null];

  const view = zoomable(stage, layer, {
    onTap: (point) => review.queue(() => pick(point)),
    onZoom: sharpen,
    isDrawing: () => drawing,
    onDraw(box, finished) {
      rubber?.remove();
      if (box && finished) review.queue(() => ((drawing = false), review.add(box)));
      else if (box) marks.firstChild.append((rubber = rectangle("rect.rubber", box)));
    },
  });

  /** Fetch more pixels once the picture is shown larger than it is. */
  function sharpen(shownWidth) {
    if (!picture?.naturalWidth || picture.sharpened || shownWidth <= picture.naturalWidth) return;
    picture.sharpened = true;
    if (picture.naturalWidth < review.item.result.width) picture.src = pictureUrl(id, review.item.result, "zoom");
  }

  function pick([x, y]) {
    const area = ({ box }) => (box[2] - box[0]) * (box[3] - box[1]);
    const under = review.findings.filter(({ box }) => box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3]);
    if (under.length) review.select(review.findings.indexOf(under.sort((a, b) => area(a) - area(b))[0]));
  }

  async function go(to) {
    const key = to >= 0 && (await reel.at(to));
    if (!key) return false;
    await review.load(key);
    const { result } = review.item;
    [index, drawing] = [to, false];
    picture =
      result.status === "ok" ? h("img", { src: pictureUrl(id, result), alt: result.source, draggable: "false" }) : null;
    fill(layer, picture ? [picture, marks] : h(".broken", icon("warning")));
    view.show(result);
    side.scrollTop = 0;
    if (element.open) onShow(result);
    reel.at(to + 1).then((next) => next && next.status !== "error" && (new Image().src = pictureUrl(id, next)));
    return true;
  }

  async function confirmAndGo() {
    if (picture) await review.confirm();
    if (!(await go(index + 1))) element.close();
  }

  function nextOrgan() {
    const organs = organsOf(run);
    return review.change({ organ: organs[(organs.indexOf(review.finding?.organ) + 1) % organs.length] });
  }

  const commands = {
    ArrowLeft: () => go(index - 1),
    ArrowRight: () => go(index + 1),
    ArrowUp: () => review.stepSelection(-1),
    ArrowDown: () => review.stepSelection(1),
    Enter: confirmAndGo,
    Escape: () => (drawing ? (drawing = false) : element.close()),
    Delete: () => review.remove(),
    Backspace: () => review.remove(),
    d: () => (drawing = Boolean(picture) && !drawing),
    l: nextOrgan,
    z: () => review.undo(),
    x: () => (layers.box = !layers.box),
    k: () => (layers.mask = !layers.mask),
    "+": () => view.zoomBy(1.6),
    "=": () => view.zoomBy(1.6),
    "-": () => view.zoomBy(1 / 1.6),
  };

  function stepFor(event) {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const disease = [...keys].find(([, letter]) => letter === key)?.[0];
    if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return null;
    if (event.repeat && ["Enter", "Delete", "Backspace"].includes(key)) return () => {};
    if (/^\d$/.test(key)) return () => review.setGrade(Number(key));
    if (disease) return () => (event.shiftKey ? review.toggleSecond(disease) : review.setDisease(disease));
    return commands[key];
  }

  function onKey(event) {
    if (event.target.matches("input, select") || (event.key === "Enter" && event.target.matches("button"))) return;
    const step = stepFor(event);
    if (step) (event.preventDefault(), review.queue(step));
  }

  function render() {
    if (!review.item) return element.close();
    const { result, review: state } = review.item;
    const hasMasks = result.findings.some((finding) => finding.outline || finding.lesions);
    const button = (selector, name, picture, key, more) =>
      h(
        selector,
        {
          name,
          title: `${t(name)} (${key})`,
          onclick: act(commands[key.length > 1 ? key : key.toLowerCase()]),
          ...more,
        },
        icon(picture),
        h("span", t(name)),
        h("kbd", { Delete: "Del", Enter: "↵" }[key] ?? key),
      );
    element.setAttribute("aria-label", result.source);
    stage.className = `stage${drawing ? " drawing" : ""}${layers.box ? "" : " no-boxes"}${layers.mask ? "" : " no-masks"}`;
    if (picture) fill(marks, shapes(result, review.selected), labels(result, review.selected));
    refill(
      bar,
      iconButton(
        "close",
        t("close"),
        act(() => element.close()),
      ),
      h(
        "h2",
        h("bdi", result.source),
        result.frame != null && h("small", ` ${t("atSeconds", { s: number(result.time_s, 1) })}`),
      ),
      state !== "unreviewed" &&
        h(`span.badge.${state}`, icon(state === "edited" ? "edit" : "check"), h("span", t(state))),
      iconButton("previous", t("previous"), act(commands.ArrowLeft), { disabled: index === 0 }),
      h("span.position", `${number(index + 1)} / ${number(reel.total)}`),
      iconButton("next", t("next"), act(commands.ArrowRight), { disabled: index + 1 >= reel.total }),
    );
    refill(
      tools,
      drawing
        ? h("span.prompt", t("drawHint"))
        : picture && [
            button("button.plain", "boxes", "box", "X", { "aria-pressed": layers.box }),
            hasMasks && button("button.plain", "masks", "mask", "K", { "aria-pressed": layers.mask }),
            iconButton("minus", t("zoomOut"), commands["-"]),
            iconButton("add", t("zoomIn"), commands["+"]),
            iconButton("fit", t("zoomFit"), () => view.zoomBy(0)),
          ],
    );
    refill(
      side,
      hint && h("p.notice", hint),
      panel(review, keys, act),
      state !== "unreviewed" &&
        h("button.link", { name: "restore", onclick: act(() => review.restore()) }, t("restore")),
    );
    const [list, row] = [side.querySelector(".findings"), side.querySelector('.finding[aria-pressed="true"]')];
    if (row) list.scrollTop = row.offsetTop - (list.clientHeight - row.clientHeight) / 2;
    refill(
      foot,
      picture && [
        button("button", "addMissed", "add", "D", { "aria-pressed": drawing }),
        button("button", "delete", "remove", "Delete", { disabled: !review.finding }),
        button("button", "undo", "undo", "Z", { disabled: !review.history.length }),
        button("button.primary", "confirm", "check", "Enter"),
      ],
    );
    if (!element.contains(document.activeElement)) element.focus();
  }

  element.addEventListener("keydown", onKey);
  // After a click or a choice, keys go on working as shortcuts, and Enter does not press the same button again.
  element.addEventListener("click", (event) => event.detail && event.target.closest("button") && element.focus());
  element.addEventListener("change", () => element.focus());
  element.addEventListener("close", () => element.remove());
  document.body.append(element);
  element.showModal();
  element.focus();
  review.queue(() => go(index));
  return Object.assign(element, { settled: () => review.queue(() => {}) });
}
