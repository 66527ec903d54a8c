// Building elements. Strings always become text nodes, so no file or class name is ever read as HTML.

const SVG = "http://www.w3.org/2000/svg";
const SVG_TAGS = new Set(["svg", "path", "rect", "g"]);

/** h("button.primary", {onclick}, "Text", child). Attributes and children that are null or false are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag) ? document.createElementNS(SVG, tag) : document.createElement(tag || "div");
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const entry of Object.entries(value)) element.style.setProperty(...entry);
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(
    ...children.flat(Infinity).filter((child) => child != null && child !== false && child !== ""),
  );
  return element;
}

// A button that is replaced between press and release loses its click, so its part of the page waits.
let pressed = null;
const waiting = new Map();

function release() {
  pressed = null;
  for (const [element, children] of [...waiting]) refill(element, children);
}

addEventListener("pointerdown", (event) => (pressed = event.target.closest?.("button, a")), true);
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(release), true);

/** As `fill`, for a part that the user may be using. The focus returns to the control with the same `name`. */
export function refill(element, ...children) {
  if (pressed && element.contains(pressed)) return void waiting.set(element, children);
  waiting.delete(element);
  const name = element.contains(document.activeElement) && document.activeElement.name;
  fill(element, children);
  if (name) element.querySelector(`[name="${CSS.escape(name)}"]`)?.focus({ preventScroll: true });
}

/** A handler that ignores further calls until its work is done, so that a double click does the work once. */
export function once(work) {
  let busy = false;
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    if (busy || event?.detail > 1) return;
    busy = true;
    try {
      await work(event);
    } finally {
      busy = false;
    }
  };
}

export const swatch = (colour) => h("i.swatch", { style: { background: colour } });

export const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", hint));

export const select = (attributes, options) =>
  h(
    "select",
    attributes,
    options.map(([value, label, selected]) => h("option", { value, selected }, label)),
  );
