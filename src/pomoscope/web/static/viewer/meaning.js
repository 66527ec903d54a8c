// What the selected finding means. Every number has its label, as a confidence is easily read as a severity.

import { h, swatch } from "../dom.js";
import { confusedWith, definition, nextStep, number, percent, symptoms, t, term } from "../language.js";
import { colourOf, diseasesOf, isDiseased } from "../marks.js";

const row = (name, label, ...content) => [h("dt", label), h("dd", { "data-of": name }, content)];

const area = (value, estimated) => t(estimated ? "areaEstimated" : "areaMeasured", { n: number(value, 1) });

function severity(finding, scale) {
  const { grade, area_pct, area_estimated, second_disease } = finding;
  const own = (place, disease) => {
    const [itsGrade, itsArea] = [finding[`${place}_grade`], finding[`${place}_area_pct`]];
    const words =
      itsArea != null && ` · ${t(area_estimated ? "ownAreaEstimated" : "ownArea", { n: number(itsArea, 1) })}`;
    return itsGrade && row(place, term(disease), h("b", term(itsGrade)), words);
  };
  return [
    scale &&
      row(
        "grade",
        t(second_disease ? "gradeOfBoth" : "grade"),
        grade ? [h("b", term(grade)), " · ", definition(scale, grade)] : h("em", t("ungraded")),
      ),
    area_pct != null && row("area", t("damagedArea"), area(area_pct, area_estimated)),
    second_disease && [own("first", finding.disease), own("second", second_disease)],
  ];
}

export function meaning(finding, run, isReviewed) {
  const { disease, organ, doubtful } = finding;
  const decided = finding.confidence === 1 && isReviewed;
  return h(
    "section.meaning",
    { style: { "border-color": colourOf(disease) } },
    h(
      "h4",
      swatch(colourOf(disease)),
      diseasesOf(finding),
      organ && h("small", term(organ)),
      doubtful && h("span.badge.doubtful", { title: t("doubtfulHint") }, t("doubtful")),
    ),
    h(
      "dl",
      isDiseased(finding) && severity(finding, run.scale),
      row(
        "confidence",
        t("confidence"),
        decided ? t("setByPerson") : t(doubtful ? "barelySure" : "howSure", { share: percent(finding.confidence) }),
      ),
      nextStep(disease) && row("next", t("nextStep"), nextStep(disease)),
    ),
  );
}

export const background = ({ disease }) =>
  symptoms(disease) &&
  h(
    "section.background",
    h("p.symptoms", h("b", t("looksLike")), symptoms(disease)),
    confusedWith(disease) && h("p", h("b", t("confusedWith")), confusedWith(disease)),
  );
