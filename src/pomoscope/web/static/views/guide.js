// What each disease looks like, what to check next, and which models can find it on which organ.

import { about } from "../api.js";
import { fill, h, swatch } from "../dom.js";
import { confusedWith, nextStep, symptoms, t, term } from "../language.js";
import { colourOf, isDiseased } from "../marks.js";

function finders(disease, organ) {
  const finds = (category) => category.disease === disease && (!organ || (category.organ ?? organ) === organ);
  const models = about.models.filter(({ categories }) => categories.some(finds)).map(({ name }) => name);
  const words = models.length ? t("foundBy", { models: models.join(", ") }) : t("foundByNone");
  return h("small", organ && h("b", `${term(organ)} · `), words);
}

const card = ({ name, organs }) =>
  h(
    "article.card.disease",
    h("h2", swatch(colourOf(name)), term(name)),
    h("p", symptoms(name)),
    h("p", h("b", t("nextStep")), nextStep(name)),
    confusedWith(name) && h("p", h("b", t("confusedWith")), confusedWith(name)),
    h(
      ".finders",
      (organs.length ? organs : [null]).map((organ) => finders(name, organ)),
    ),
  );

export function guideView(element) {
  fill(
    element,
    h(".heading", h("h1", t("guideTitle")), h("p.lead", t("guideLead"))),
    h(".grid.wide", about.diseases.filter(({ name }) => isDiseased({ disease: name })).map(card)),
  );
}
