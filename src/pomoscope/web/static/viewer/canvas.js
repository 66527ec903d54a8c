// The picture in the viewer, with its marks and the tools that act on it.

import { pictureUrl } from "../api.js";
import { fill, h, refill } from "../dom.js";
import { icon, iconButton } from "../icons.js";
import { photoNote, t, term } from "../language.js";
import { labels, rectangle, shapes } from "../marks.js";
import { boxBetween, dragged, grips } from "./boxes.js";
import { zoomable } from "./zoom.js";

export const layers = { box: true, mask: true };

/** `onLoad` is called when a picture can be seen. `drawing` is the organ that the next drag adds, if any. */
export function viewerCanvas(id, review, hint, onLoad) {
  const [notes, tools, marks, layer] = [h(".notes"), h(".tools"), h(".marks"), h(".layer")];
  const stage = h(".stage", layer);
  const canvas = { element: h(".canvas", notes, stage, tools), picture: null, drawing: null, show, render };
  const view = zoomable(stage, layer, { onTap: (point) => review.queue(() => pick(point)), onZoom: sharpen, dragOf });
  canvas.zoomBy = view.zoomBy;
  let rubber = null;

  function dragOf(target) {
    const [grip, organ] = [target.closest("[data-grip]")?.dataset.grip, canvas.drawing];
    if (!grip && !organ) return null;
    const [{ result }, box] = [review.item, review.finding?.box];
    return (from, to, finished) => {
      rubber?.remove();
      if (!from) return;
      const now = organ ? boxBetween(from, to) : dragged(box, grip, [to[0] - from[0], to[1] - from[1]], result);
      if (!finished) marks.firstChild.append((rubber = rectangle("rect.rubber", now)));
      else review.queue(() => ((canvas.drawing = null), organ ? review.add(now, organ) : review.setBox(now)));
    };
  }

  /** Fetch more pixels once the picture is shown larger than it is. */
  function sharpen(shownWidth) {
    const { picture } = canvas;
    if (!picture?.naturalWidth || picture.sharpened || shownWidth <= picture.naturalWidth) return;
    picture.sharpened = true;
    if (picture.naturalWidth < review.item.result.width) picture.src = pictureUrl(id, review.item.result, "zoom");
  }

  function pick([x, y]) {
    const area = ({ box }) => (box[2] - box[0]) * (box[3] - box[1]);
    const under = review.findings.filter(({ box }) => box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3]);
    if (under.length) review.select(review.findings.indexOf(under.sort((a, b) => area(a) - area(b))[0]));
  }

  function show() {
    const { result } = review.item;
    const broken = (words) => fill(layer, h(".broken", icon("warning"), words && h("p", words)));
    const picture = result.status === "ok" && h("img", { src: pictureUrl(id, result), alt: "", draggable: "false" });
    Object.assign(canvas, { picture, drawing: null });
    if (picture) {
      picture.addEventListener("load", () => picture === canvas.picture && onLoad(), { once: true });
      picture.onerror = () => picture === canvas.picture && broken(t("pictureGone"));
      fill(layer, picture, marks);
    } else broken();
    fill(
      notes,
      [hint, ...result.notes.map(photoNote)].map((note) => note && h("p.notice", note)),
    );
    view.show(result);
  }

  /** `button` makes the button of one of the viewer's commands. */
  function render(button) {
    const [{ result }, { picture, drawing }] = [review.item, canvas];
    const hasMasks = result.findings.some((finding) => finding.outline || finding.lesions);
    const organ = (name) =>
      h(
        "button.plain",
        {
          name: `add-${name}`,
          "aria-pressed": name === drawing,
          onclick: () => review.queue(() => (canvas.drawing = name)),
        },
        term(name),
      );
    stage.className = `stage${drawing ? " drawing" : ""}${layers.box ? "" : " no-boxes"}${layers.mask ? "" : " no-masks"}`;
    if (picture)
      fill(
        marks,
        shapes(result, review.selected),
        labels(result, review.selected),
        review.finding && !drawing && grips(result, review.finding.box),
      );
    refill(
      tools,
      drawing
        ? [h("span.prompt", t("drawHint")), review.organs.map(organ)]
        : picture && [
            button("button.plain", "boxes", "box", "X", { "aria-pressed": layers.box }),
            hasMasks && button("button.plain", "masks", "mask", "K", { "aria-pressed": layers.mask }),
            iconButton("minus", t("zoomOut"), () => view.zoomBy(1 / 1.6)),
            iconButton("add", t("zoomIn"), () => view.zoomBy(1.6)),
            iconButton("fit", t("zoomFit"), () => view.zoomBy(0)),
          ],
    );
  }

  return canvas;
}
