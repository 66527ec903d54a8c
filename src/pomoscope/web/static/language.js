// The page's words, in English or Chinese.

import { about } from "./api.js";
import en from "./text/en.js";
import zh from "./text/zh.js";

const TEXTS = { en, zh };
const TERMS = new Set(["disease", "organ", "grade"]); // among the values of errors
let code = localStorage.language ?? navigator.language.slice(0, 2);
if (!Object.hasOwn(TEXTS, code)) code = "en";

export const text = () => TEXTS[code];

export function switchLanguage() {
  localStorage.language = code = code === "en" ? "zh" : "en";
}

/** t("findings", {n: 3}) fills in {n}. A pair of phrases is the singular and plural for `n`. */
export const t = (key, values) => filled(text().phrases[key], values);

function filled(phrase, values = {}) {
  return (Array.isArray(phrase) ? phrase[values.n === 1 ? 0 : 1] : phrase).replace(/\{(\w+)\}/g, (_, name) =>
    typeof values[name] === "number" ? number(values[name]) : values[name],
  );
}

const own = (table, name) => (Object.hasOwn(table, name) ? table[name] : undefined);
const listed = (name) => about.diseases.find((disease) => disease.name === name);

/** A disease, grade, organ or other term. A model's own names stay as they are. */
export const term = (name) => listed(name)?.title[code] ?? own(text().terms, name) ?? name.replaceAll("_", " ");

export const symptoms = (disease) => listed(disease)?.description[code];

export const nextStep = (disease) => listed(disease)?.next_step[code];

export const confusedWith = (disease) => listed(disease)?.confused_with[code];

/** A model's own diseases can be on any organ. */
export function canBeOn(disease, organ) {
  const organs = listed(disease)?.organs ?? [];
  return !organ || !organs.length || organs.includes(organ);
}

/** What a grade stands for: its range of area, or how it looks. */
export function definition(scale, grade) {
  const index = scale?.grades.findIndex(({ name }) => name === grade);
  if (!(index > 0)) return null;
  const [from, to] = [index - 1, index].map((at) => String(scale.grades[at].up_to_pct));
  if (scale.kind === "area") return t(index === 1 ? "areaUpTo" : "areaBetween", { from, to });
  return own(text().grades, `${scale.name}/${grade}`) ?? t("visualStep", { step: index, n: scale.grades.length - 1 });
}

export const modelSummary = (model) => own(text().models, model.name) ?? model.summary;

/** The server speaks English; its usual messages have translations. */
export const translated = (message) => text().messages.find(([pattern]) => pattern.test(message))?.[1] ?? message;

/** An error in the page's own words, if it has some for the error's code. */
export function explain({ code, values, message }) {
  const phrase = own(text().errors, code);
  const terms = Object.entries(values ?? {}).map(([name, value]) => [name, TERMS.has(name) ? term(value) : value]);
  return phrase ? filled(phrase, Object.fromEntries(terms)) : translated(message);
}

export const number = (value, decimals = 0) =>
  value == null
    ? "–"
    : value.toLocaleString(text().locale, { minimumFractionDigits: decimals, maximumFractionDigits: decimals });

export const percent = (share) => `${Math.round(100 * share)}%`;

export const moment = (iso) => new Date(iso).toLocaleString(text().locale, { dateStyle: "medium", timeStyle: "short" });
