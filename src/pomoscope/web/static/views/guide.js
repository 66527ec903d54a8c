// What each disease looks like, and which models can find it.

import { about } from "../api.js";
import { fill, h, swatch } from "../dom.js";
import { symptoms, t, term } from "../language.js";
import { colourOf, isDiseased } from "../marks.js";

export function guideView(element) {
  const card = (disease) => {
    const models = about.models.filter(({ categories }) => categories.some((category) => category.disease === disease));
    return h(
      "article.card.disease",
      h("h2", swatch(colourOf(disease)), term(disease)),
      h("p", symptoms(disease)),
      h(
        "small",
        models.length ? t("foundBy", { models: models.map(({ name }) => name).join(", ") }) : t("foundByNone"),
      ),
    );
  };
  const diseases = about.diseases.map(({ name }) => name).filter((disease) => isDiseased({ disease }));
  fill(
    element,
    h(".heading", h("h1", t("guideTitle")), h("p.lead", t("guideLead"))),
    h(".grid.wide", diseases.map(card)),
  );
}
