// One photo under review. Steps run one after another on what the server has stored, so the page never shows an
// edit that was not saved, and quick keystrokes keep their order.

import { call, get, keyOf } from "../api.js";
import { toast } from "../dialogs.js";
import { explain, t } from "../language.js";
import { isDiseased } from "../marks.js";

const editOf = ({ box, organ, disease, second_disease, grade, area_pct }) => ({
  box,
  organ,
  disease,
  second_disease,
  grade,
  area_pct,
});

export class Review {
  item = null;
  selected = null;
  history = [];
  #steps = Promise.resolve();

  constructor(id, run, onChange) {
    Object.assign(this, { path: `/batches/${id}/item`, run, onChange });
    this.modelDiseases = [...new Set(run.categories.map((category) => category.disease ?? category.name))];
  }

  get findings() {
    return this.item.result.findings;
  }

  get finding() {
    return this.findings[this.selected];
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
    this.history = [];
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
      await this.#save(this.findings.map((each) => (each === this.finding ? { ...each, ...fields } : each)));
  }

  /** A grade and area carry over from one disease to another, but not from a healthy leaf. */
  setDisease(disease) {
    return this.change(
      this.finding && isDiseased(this.finding) ? { disease } : { disease, grade: null, area_pct: null },
    );
  }

  toggleSecond(disease) {
    return this.change({ second_disease: this.finding?.second_disease === disease ? null : disease });
  }

  setGrade(index) {
    const grade = this.run.scale?.grades[index]?.name;
    if (!grade || !this.finding) return;
    if (index === 0) return this.setDisease("healthy");
    const possible = this.modelDiseases.filter((disease) => isDiseased({ disease }));
    if (!isDiseased(this.finding) && possible.length !== 1) throw new Error(t("diseaseFirst"));
    return this.change({ disease: isDiseased(this.finding) ? this.finding.disease : possible[0], grade });
  }

  async add(box) {
    const organ = this.finding?.organ ?? this.run.categories[0].organ ?? "leaf";
    const disease = this.run.unit === "lesion" ? (this.finding?.disease ?? this.modelDiseases[0]) : "healthy";
    await this.#save([...this.findings, { box, organ, disease }]);
    this.select(Infinity);
  }

  async remove() {
    if (this.finding) await this.#save(this.findings.filter((each) => each !== this.finding));
  }

  confirm() {
    return this.#save(this.findings, "confirmed");
  }

  restore() {
    return this.#save([], "unreviewed");
  }

  async undo() {
    const before = this.history.at(-1);
    if (!before) return;
    await this.#save(before.item.result.findings, before.item.review);
    this.history.length -= 2;
    this.select(before.selected ?? 0);
  }

  async #save(findings, review = this.item.review === "confirmed" ? "confirmed" : "edited") {
    const before = { item: this.item, selected: this.selected };
    const key = keyOf(this.item.result);
    const body = { findings: findings.map(editOf), confirmed: review === "confirmed" };
    this.item = await (review === "unreviewed" ? call("DELETE", this.path, key) : call("PUT", this.path, key, body));
    this.history.push(before);
    this.select(this.selected ?? 0);
  }
}
