// The letter for each disease. They are the same in every language and for every model.

const USUAL = {
  healthy: "h",
  mosaic: "m",
  scab: "s",
  rust: "r",
  frogeye: "f",
  powdery_mildew: "p",
  alternaria: "a",
  grey_spot: "g",
  marssonina: "n",
  rot: "o",
  blotch: "b",
  unknown: "u",
};
const SPARE = "ceijqtvwy"; // d, k, l, x and z are commands

/** A Map from each disease that a person can choose to its letter, if one is left for it. */
export function diseaseKeys(modelDiseases, unit) {
  const own = modelDiseases.filter((disease) => !Object.hasOwn(USUAL, disease));
  const keys = new Map([...own.map((disease, index) => [disease, SPARE[index]]), ...Object.entries(USUAL)]);
  if (unit === "lesion" && !modelDiseases.includes("healthy")) keys.delete("healthy");
  return keys;
}
