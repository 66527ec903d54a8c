// The page's words, in English or Chinese.

import { about } from "./api.js";
import en from "./text/en.js";
import zh from "./text/zh.js";

const TEXTS = { en, zh };
let code = localStorage.language ?? navigator.language.slice(0, 2);
if (!Object.hasOwn(TEXTS, code)) code = "en";

export const text = () => TEXTS[code];

export function switchLanguage() {
  localStorage.language = code = code === "en" ? "zh" : "en";
}

/** t("findings", {n: 3}) fills in {n}. A pair of phrases is the singular and plural for `n`. */
export function t(key, values = {}) {
  const phrase = text().phrases[key];
  return (Array.isArray(phrase) ? phrase[values.n === 1 ? 0 : 1] : phrase).replace(/\{(\w+)\}/g, (_, name) =>
    typeof values[name] === "number" ? number(values[name]) : values[name],
  );
}

const own = (table, name) => (Object.hasOwn(table, name) ? table[name] : undefined);
const listed = (name) => about.diseases.find((disease) => disease.name === name);

/** A disease, grade, organ or other term. A model's own names stay as they are. */
export const term = (name) => listed(name)?.title[code] ?? own(text().terms, name) ?? name.replaceAll("_", " ");

export const symptoms = (disease) => listed(disease)?.description[code];

export const modelSummary = (model) => own(text().models, model.name) ?? model.summary;

/** The server speaks English; its usual messages have translations. */
export const translated = (message) => text().messages.find(([pattern]) => pattern.test(message))?.[1] ?? message;

export const explain = (error) => (error.status === 0 ? t("offline") : translated(error.message));

export const number = (value, decimals = 0) =>
  value == null
    ? "–"
    : value.toLocaleString(text().locale, { minimumFractionDigits: decimals, maximumFractionDigits: decimals });

export const percent = (share) => `${Math.round(100 * share)}%`;

export const moment = (iso) => new Date(iso).toLocaleString(text().locale, { dateStyle: "medium", timeStyle: "short" });
