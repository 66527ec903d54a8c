name: four-grade
source: Pomoscope's own; not a published standard.
grades:
  - {name: healthy, score: 0, up_to_pct: 0}
  - {name: light, score: 1, up_to_pct: 5}
  - {name: moderate, score: 2, up_to_pct: 25}
  - {name: severe, score: 3, up_to_pct: 100}
