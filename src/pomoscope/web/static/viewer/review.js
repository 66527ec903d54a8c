// Photos under review. Steps run one after another on what the server has stored, so the page never shows an
// edit that was not saved, and quick keystrokes keep their order.

import { batchPath, call, get, keyOf, sameKey } from "../api.js";
import { toast } from "../dialogs.js";
import { canBeOn, explain, t } from "../language.js";
import { isDiseased } from "../marks.js";

const pick = (record, ...names) => Object.fromEntries(names.map((name) => [name, record[name]]));
const editOf = (finding) => pick(finding, "box", "organ", "disease", "second_disease", "grade", "area_pct");
const partsOf = (finding) => pick(finding, "first_grade", "first_area_pct", "second_grade", "second_area_pct");

export class Review {
  item = null;
  selected = null;
  history = []; // of all photos since the viewer opened, so that a confirmation can be undone from the next one
  #steps = Promise.resolve();

  constructor(id, run, onChange) {
    Object.assign(this, { path: `${batchPath(id)}/item`, run, onChange });
    this.modelDiseases = [...new Set(run.categories.map((category) => category.disease ?? category.name))];
    const organs = run.categories.map(({ organ }) => organ).filter(Boolean);
    this.organs = [...new Set(["leaf", "fruit", ...organs])];
    this.usualOrgan = this.organs.find((organ) => organs.includes(organ)) ?? "leaf";
  }

  get findings() {
    return this.item.result.findings;
  }

  get finding() {
    return this.findings[this.selected];
  }

  fits(disease, organ) {
    return canBeOn(disease, organ) || this.run.categories.some((c) => c.disease === disease && c.organ === organ);
  }

  /** Run `step` after those before it. */
  queue(step) {
    this.#steps = this.#steps
      .then(step)
      .catch((error) => toast(explain(error)))
      .then(this.onChange);
    return this.#steps;
  }

  async load(key) {
    this.item = await get(this.path, keyOf(key));
    this.select(Math.max(0, this.findings.findIndex(isDiseased)));
  }

  select(index) {
    this.selected = this.findings.length ? Math.min(index, this.findings.length - 1) : null;
  }

  stepSelection(by) {
    this.select(((this.selected ?? 0) + by + this.findings.length) % this.findings.length);
  }

  async change(fields) {
    if (this.finding)
      await this.#save(this.findings.map((each) => ({ ...editOf(each), ...(each === this.finding && fields) })));
  }

  /** A grade and area carry over from one disease to another, but not from a healthy leaf. */
  setDisease(disease) {
    return this.change(
      this.finding && isDiseased(this.finding) ? { disease } : { disease, grade: null, area_pct: null },
    );
  }

  /** Damage stays damage, but loses a name that the other organ cannot have. */
  setOrgan(organ) {
    if (!this.finding) return;
    const names = [this.finding.disease, this.finding.second_disease].filter((name) => name && this.fits(name, organ));
    return this.change({ organ, disease: names[0] ?? "unidentified", second_disease: names[1] ?? null });
  }

  toggleSecond(disease) {
    return this.change({ second_disease: this.finding?.second_disease === disease ? null : disease });
  }

  setGrade(index) {
    const grade = this.run.scale?.grades[index]?.name;
    if (!grade || !this.finding) return;
    if (index === 0) return this.setDisease("healthy");
    const possible = this.modelDiseases.filter((disease) => isDiseased({ disease }) && disease !== "unidentified");
    if (!isDiseased(this.finding) && possible.length !== 1) throw new Error(t("diseaseFirst"));
    return this.change({ disease: isDiseased(this.finding) ? this.finding.disease : possible[0], grade });
  }

  /** No damaged area means no disease. Without an area, the grade stays. */
  setArea(area) {
    if (area === 0) return this.setDisease("healthy");
    if (area < 0 || area > 100) throw new Error(t("areaRange"));
    return this.change(area === null ? { area_pct: null } : { area_pct: area, grade: null });
  }

  setBox(box) {
    return this.change({ box, was: this.finding?.box });
  }

  async add(box, organ) {
    const lesions = [this.finding?.disease, ...this.modelDiseases].filter((name) => name && this.fits(name, organ));
    const disease = this.run.unit === "lesion" ? (lesions[0] ?? "unidentified") : "healthy";
    await this.#save([...this.findings.map(editOf), { box, organ, disease }]);
    this.select(Infinity);
  }

  async remove() {
    if (this.finding) await this.#save(this.findings.filter((each) => each !== this.finding).map(editOf));
  }

  /** `review` is "confirmed", "edited", or "unreviewed" for the model's own version. */
  mark(review) {
    return this.#save(this.findings.map(editOf), review);
  }

  /** `visit(key)` shows another photo. */
  async undo(visit) {
    const last = this.history.at(-1);
    if (!last) return;
    const { result, review } = last.item;
    if (!sameKey(result, this.item.result)) await visit(result);
    const now = result.findings.length === this.findings.length ? this.findings : [];
    const edits = result.findings.map((each, index) => ({ ...editOf(each), ...partsOf(each), was: now[index]?.box }));
    await this.#store(edits, review, last.after);
    this.history.pop();
    // What came before on this photo now leads to the revision that undoing made.
    const before = this.history.findLast(({ item }) => sameKey(item.result, result));
    if (before?.after === last.item.revision) before.after = this.item.revision;
    this.select(last.selected ?? 0);
  }

  async #save(edits, review = this.item.review === "confirmed" ? "confirmed" : "edited") {
    const before = { item: this.item, selected: this.selected };
    await this.#store(edits, review, this.item.revision);
    this.history.push({ ...before, after: this.item.revision });
    this.select(this.selected ?? 0);
  }

  /** If someone else has saved since `revision`, nothing is stored, and their version is shown. */
  async #store(findings, review, revision) {
    const key = keyOf(this.item.result);
    try {
      this.item = await (review === "unreviewed"
        ? call("DELETE", this.path, { ...key, revision })
        : call("PUT", this.path, key, { findings, confirmed: review === "confirmed", revision }));
    } catch (error) {
      if (error.code === "stale") {
        this.history = this.history.filter(({ item }) => !sameKey(item.result, key));
        await this.load(key);
      }
      throw error;
    }
  }
}
