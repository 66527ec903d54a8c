// The diseases that a person can choose, and their letters, which are the same in every language and for every model.

import { about } from "../api.js";

const LETTERS = "abcefghijmnopqrstuvwy"; // d, k, l, x and z are commands

/** A Map from each disease that a person can choose to its letter, if one is left for it. */
export function diseaseKeys(modelDiseases, unit) {
  const usual = new Map(about.diseases.map(({ name, key }) => [name, key]));
  const spare = [...LETTERS].filter((letter) => ![...usual.values()].includes(letter));
  const own = modelDiseases.filter((disease) => !usual.has(disease));
  const keys = new Map([...own.map((disease, index) => [disease, spare[index]]), ...usual]);
  if (unit === "lesion" && !modelDiseases.includes("healthy")) keys.delete("healthy");
  return keys;
}

const plain = (name) => name.normalize("NFKC").toLowerCase().split(/[\s_-]+/).filter(Boolean).join("_");

/** The stored name for what a person typed. Another spelling of a disease that exists is that disease. */
export function diseaseNamed(typed, known) {
  const isIt = (name) => plain(name) === plain(typed);
  const listed = about.diseases.find(({ name, title, aliases }) => [name, ...Object.values(title), ...aliases].some(isIt));
  return listed?.name ?? [...known].find(isIt) ?? plain(typed);
}
