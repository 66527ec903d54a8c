// One photo at full size, to look at closely and to correct.

import { about, batchPath, call, get, pictureUrl, sameKey } from "../api.js";
import { askName, toast } from "../dialogs.js";
import { h, once, refill } from "../dom.js";
import { icon, iconButton } from "../icons.js";
import { number, t } from "../language.js";
import { dragged } from "./boxes.js";
import { layers, viewerCanvas } from "./canvas.js";
import { diseaseKeys, diseaseNamed } from "./keys.js";
import { findingList, panel } from "./panel.js";
import { Review } from "./review.js";

// A photo can be confirmed once it has been on the screen for longer than a double click takes.
const SEEN_AFTER_MS = 500;
const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * `reel` lists the sources and frames to step through, and `hint` stands above the picture. `named` are the diseases that
 * the batch has, with those that people named. Returns the dialog, with `settled` for when all is saved.
 */
export function openViewer(id, run, reel, index, { hint, named, onShow, onChange }) {
  const review = new Review(id, run, render);
  const diseases = new Set([...review.modelDiseases, ...named.toSorted()]);
  let keys = diseaseKeys([...diseases], run.unit);
  const act = (step) => () => review.queue(step);
  const [bar, list, side, foot] = [h("header"), h("nav.list"), h(".side"), h("footer")];
  const canvas = viewerCanvas(id, review, hint, startLooking);
  const element = h("dialog.viewer", { tabindex: -1 }, bar, canvas.element, list, h("aside", side, foot));
  let seen = null; // the picture that the user has had time to see

  const isSeen = () => seen === canvas.picture || !canvas.picture;

  function startLooking() {
    const { picture } = canvas;
    setTimeout(() => {
      if (picture !== canvas.picture) return;
      seen = picture;
      foot.querySelector('[name="confirm"]')?.setAttribute("aria-disabled", false);
    }, SEEN_AFTER_MS);
  }

  async function go(to) {
    if (!reel[to]) return false;
    await review.load(reel[to]);
    index = to;
    canvas.show();
    side.scrollTop = 0;
    if (element.open) onShow(review.item.result);
    if (reel[to + 1]) new Image().src = pictureUrl(id, reel[to + 1]);
    return true;
  }

  /** Only the photo that was seen when the key or button was pressed is confirmed, whatever steps still wait. */
  function confirming() {
    const [picture, allowed] = [canvas.picture, isSeen()];
    return async () => {
      if (!allowed || picture !== canvas.picture || !element.open) return;
      if (picture) await review.mark("confirmed");
      if (!(await go(index + 1))) element.close();
    };
  }

  async function removePhoto() {
    const [path, { source }, before] = [`${batchPath(id)}/removed`, review.item.result, reel];
    await call("PUT", path, { source });
    reel = reel.filter((key) => key.source !== source);
    review.history = review.history.filter(({ item }) => item.result.source !== source);
    const first = before.findIndex((key) => key.source === source);

    async function putBack() {
      await call("DELETE", path, { source });
      reel = before.filter((key) => key.source === source || reel.includes(key));
      toast(t("photoPutBack"));
      if (element.open) await review.queue(() => go(reel.findIndex((key) => key.source === source)));
      onChange();
    }

    if (!(await go(Math.min(first, reel.length - 1)))) element.close();
    toast(t("photoRemoved", { name: source }), h("button", { name: "undoRemoval", onclick: once(putBack) }, t("undo")));
  }

  function nameDisease() {
    askName(t("newDisease"), "", t("newDiseaseHint"), async (typed) => {
      const disease = diseaseNamed(typed, diseases);
      if (!disease) return;
      await review.queue(async () => {
        await review.setDisease(disease);
        keys = diseaseKeys([...diseases.add(disease)], run.unit);
        about.colours = { ...about.colours, ...(await get(`${batchPath(id)}/items`, { limit: 0 })).colours };
      });
    });
  }

  function nextOrgan() {
    const after = (organ) => review.organs[(review.organs.indexOf(organ) + 1) % review.organs.length];
    return canvas.drawing ? (canvas.drawing = after(canvas.drawing)) : review.setOrgan(after(review.finding?.organ));
  }

  function nudge(grip, direction) {
    const { result } = review.item;
    const shift = direction.map((sign) => (sign * Math.max(result.width, result.height)) / 100);
    return review.finding && review.setBox(dragged(review.finding.box, grip, shift, result));
  }

  const commands = {
    ArrowLeft: () => go(index - 1),
    ArrowRight: () => go(index + 1),
    ArrowUp: () => review.stepSelection(-1),
    ArrowDown: () => review.stepSelection(1),
    Escape: () => (canvas.drawing ? (canvas.drawing = null) : element.close()),
    Delete: () => review.remove(),
    Backspace: () => review.remove(),
    d: () => (canvas.drawing = canvas.picture && !canvas.drawing ? review.usualOrgan : null),
    l: nextOrgan,
    z: () => review.undo((key) => go(reel.findIndex((each) => sameKey(each, key)))),
    x: () => (layers.box = !layers.box),
    k: () => (layers.mask = !layers.mask),
    "+": () => canvas.zoomBy(1.6),
    "=": () => canvas.zoomBy(1.6),
    "-": () => canvas.zoomBy(1 / 1.6),
  };
  const command = (key) => (key === "Enter" ? confirming() : commands[key]);

  function stepFor(event) {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const disease = [...keys].find(([, letter]) => letter === key)?.[0];
    const control = event.ctrlKey || event.metaKey;
    if (event.shiftKey && NUDGES[key]) return () => nudge(control ? "se" : "move", NUDGES[key]);
    if (event.altKey || (control && key !== "z")) return null;
    if (event.repeat && ["Enter", "Delete", "Backspace"].includes(key)) return () => {};
    if (/^\d$/.test(key)) return () => review.setGrade(Number(key));
    if (disease) return () => (event.shiftKey ? review.toggleSecond(disease) : review.setDisease(disease));
    return command(key);
  }

  function onKey(event) {
    if (event.target.matches("input, select") || (event.key === "Enter" && event.target.matches("button"))) return;
    const step = stepFor(event);
    if (step) (event.preventDefault(), review.queue(step));
  }

  function button(selector, name, picture, key, more) {
    const onclick = () => review.queue(command(key.length > 1 ? key : key.toLowerCase()));
    return h(
      selector,
      { name, title: `${t(name)} (${key})`, onclick, ...more },
      icon(picture),
      h("span", t(name)),
      h("kbd", { Delete: "Del", Enter: "↵" }[key] ?? key),
    );
  }

  const link = (name, step) => h("button.link", { name, onclick: once(act(step)) }, t(name));

  function render() {
    if (!review.item) return element.close();
    const { result, review: state } = review.item;
    element.setAttribute("aria-label", result.source);
    canvas.render(button);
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
      h("span.position", `${number(index + 1)} / ${number(reel.length)}`),
      iconButton("next", t("next"), act(commands.ArrowRight), { disabled: index + 1 >= reel.length }),
    );
    refill(list, findingList(review, act));
    list.querySelector('[aria-pressed="true"]')?.scrollIntoView({ block: "center", inline: "center" });
    refill(
      side,
      panel(review, keys, act, nameDisease),
      state === "confirmed" && link("unconfirm", () => review.mark("edited")),
      state !== "unreviewed" && link("restore", () => review.mark("unreviewed")),
      link(result.frame == null ? "removePhoto" : "removeVideo", removePhoto),
    );
    refill(
      foot,
      canvas.picture && [
        button("button", "addMissed", "add", "D", { "aria-pressed": Boolean(canvas.drawing) }),
        button("button", "delete", "remove", "Delete", { disabled: !review.finding }),
        button("button", "undo", "undo", "Z", { disabled: !review.history.length }),
        button("button.primary", "confirm", "check", "Enter", { "aria-disabled": !isSeen() }),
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
