// The letter for each disease. They are the same in every language and for every model.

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
