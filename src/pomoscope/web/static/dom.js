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

/** As `fill`, but the keyboard's focus returns to the control with the same `name`. */
export function refill(element, ...children) {
  const name = element.contains(document.activeElement) && document.activeElement.name;
  fill(element, children);
  if (name) element.querySelector(`[name="${CSS.escape(name)}"]`)?.focus({ preventScroll: true });
}

export const swatch = (colour) => h("i.swatch", { style: { background: colour } });

export const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", hint));

export const select = (attributes, options) =>
  h(
    "select",
    attributes,
    options.map(([value, label, selected]) => h("option", { value, selected }, label)),
  );
