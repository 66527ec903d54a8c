// Drawing, moving and resizing boxes. A grip says which of x0, y0, x1 and y1 follow the pointer.

import { h } from "../dom.js";
import { icon } from "../icons.js";
import { t } from "../language.js";

const GRIPS = { nw: [0, 1], ne: [2, 1], sw: [0, 3], se: [2, 3], move: [0, 1, 2, 3] };

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export function boxBetween([x0, y0], [x1, y1]) {
  return [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
}

/** The box after its grip went by [dx, dy]. A moved box keeps its size at the photo's edge. */
export function dragged(box, grip, shift, { width, height }) {
  const room = [width, height];
  const by = grip === "move" ? shift.map((step, axis) => clamp(step, -box[axis], room[axis] - box[axis + 2])) : shift;
  const sides = box.map((side, at) => (GRIPS[grip].includes(at) ? clamp(side + by[at % 2], 0, room[at % 2]) : side));
  return boxBetween(sides.slice(0, 2), sides.slice(2));
}

export function grips({ width, height }, box) {
  return Object.entries(GRIPS).map(([grip, [x, y]]) => {
    const [left, top] = grip === "move" ? [(box[0] + box[2]) / 2, box[3]] : [box[x], box[y]];
    const style = { left: `${(100 * left) / width}%`, top: `${(100 * top) / height}%` };
    const title = t(grip === "move" ? "moveBox" : "resizeBox");
    return h("span.grip.box", { "data-grip": grip, style, title }, grip === "move" && icon("move"));
  });
}
