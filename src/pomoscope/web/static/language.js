// The page's words, from the catalogue that the reports use too. docs/languages.md says how to add one.

import { about, get } from "./api.js";

const { catalogues, sentences } = await get("/texts");
let code = localStorage.language ?? navigator.language.slice(0, 2);
if (!Object.hasOwn(catalogues, code)) code = "en";

export const language = () => code;

/** The catalogue's sections in the page's language. */
export const text = () => catalogues[code];

export function switchLanguage() {
  localStorage.language = code = code === "en" ? "zh" : "en";
}

/** t("findings", {n: 3}) fills in {n}. A pair of phrases is the singular and plural for `n`. */
export const t = (key, values) => filled(text().phrases[key], values);

function filled(phrase, values = {}) {
  const chosen = Array.isArray(phrase) ? phrase[values.n === 1 ? 0 : 1] : phrase;
  return chosen.replace(/\{(\w+)(?::(\w+))?\}/g, (_, name, form) => shown(values[name], form));
}

function shown(value, form) {
  if (Array.isArray(value)) return value.map((item) => shown(item)).join(text().format[form ?? "comma"]);
  if (typeof value === "number") return number(value, Number(form) || 0);
  if (value?.code) return say(value);
  return form === "term" ? term(value) : form === "word" ? word(value) : value;
}

/** A message of the server's: a code with its values, or a sentence that version 0.2.0 stored. */
export function say(message) {
  if (typeof message === "string") {
    const known = Object.entries(sentences).find(([start]) => message.startsWith(start));
    return known ? say({ code: known[1] }) : message;
  }
  const [section, key] = message.code.split(".");
  return filled(text()[section][key], message.values);
}

export const photoNote = (note) => own(text().photo_notes, note) ?? say(note);

/** Why a result's file could not be read. */
export function fileError({ error, error_code }) {
  if (own(text().file_errors, error_code)) return filled(text().file_errors[error_code], { error });
  const known = Object.entries(sentences).find(([part, its]) => its.startsWith("file_errors") && error.includes(part));
  return say({ code: known?.[1] ?? "file_errors.other", values: { error } });
}

const own = (table, name) => (Object.hasOwn(table, name) ? table[name] : undefined);
const listed = (name) => about.diseases.find((disease) => disease.name === name);

/** A disease, grade, organ or other term. A model's own names stay as they are. */
export const term = (name) => listed(name)?.title[code] ?? own(text().terms, name) ?? name.replaceAll("_", " ");

const word = (name) => (code === "en" ? name.replaceAll("_", " ") : term(name));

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

/** An error in the page's own words, if it has some. In English, the server's own sentence names the fields. */
export function explain({ code, values, message }) {
  if (values?.why && language() !== "en") return say(values.why);
  const phrase = own(text().errors, code) ?? own(text().file_errors, code);
  return phrase ? filled(phrase, { error: message, ...values }) : message;
}

export const number = (value, decimals = 0) =>
  value == null
    ? "–"
    : value.toLocaleString(text().format.locale, { minimumFractionDigits: decimals, maximumFractionDigits: decimals });

export const percent = (share) => `${Math.round(100 * share)}%`;

export const moment = (iso) => new Date(iso).toLocaleString(text().format.locale, { dateStyle: "medium", timeStyle: "short" });
