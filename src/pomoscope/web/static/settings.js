// The choice of model and confidence, which lasts as long as the tab.

import { about } from "./api.js";
import { fill, h } from "./dom.js";
import { modelSummary, percent, t } from "./language.js";

/** {model, confidence}. A confidence of null is the one that the model's card recommends. */
export const chosen = { model: null, confidence: null };

let forms = 0;

export function settingsForm(choice = chosen) {
  const model = () => about.models.find((each) => each.name === choice.model) ?? about.models[0];
  const group = `model-${(forms += 1)}`;
  const shown = h("output");
  const slider = h("input", {
    type: "range",
    name: "confidence",
    min: 0.05,
    max: 0.95,
    step: 0.01,
    "aria-label": t("leastConfidence"),
  });
  const limits = h(".limits", { tabindex: 0 });
  const reset = h("button.link", { type: "button", onclick: () => set(null) }, t("useRecommended"));

  function set(confidence) {
    Object.assign(choice, { model: model().name, confidence });
    slider.value = confidence ?? model().confidence;
    shown.value = percent(confidence ?? model().confidence);
    const items = model().limits.map((limit) => h("li", limit.replaceAll("`", "")));
    fill(limits, h("b", t("limitsOf", { model: model().name })), h("ul", { lang: "en" }, items)).hidden = !items.length;
    reset.hidden = confidence === null || confidence === model().confidence;
  }

  const option = (each) =>
    h(
      "label.choice",
      h("input", {
        type: "radio",
        name: group,
        value: each.name,
        checked: each === model(),
        onchange: () => ((choice.model = each.name), set(null), showLimits()),
      }),
      h("span", h("b", each.name), h("small", modelSummary(each))),
    );
  const options = about.models.map(option);
  slider.oninput = () => set(slider.valueAsNumber);
  set(choice.confidence);
  const models = h("fieldset", h("legend", t("model")), options);
  const showLimits = () => options[about.models.indexOf(model())].after(limits);
  showLimits();
  return [
    models,
    h(
      ".field",
      h("span.row", t("leastConfidence"), shown, reset),
      slider,
      h("small.row.apart", h("span", t("findMore")), h("span", t("findSurer"))),
    ),
  ];
}
