name: horsfall-barratt
source: Horsfall and Barratt 1945, as tabulated in R for Plant Disease Epidemiology; numbered 0 to 11.
grades:
  - {name: healthy, score: 0, up_to_pct: 0}
  - {name: 0-3%, score: 1, up_to_pct: 3}
  - {name: 3-6%, score: 2, up_to_pct: 6}
  - {name: 6-12%, score: 3, up_to_pct: 12}
  - {name: 12-25%, score: 4, up_to_pct: 25}
  - {name: 25-50%, score: 5, up_to_pct: 50}
  - {name: 50-75%, score: 6, up_to_pct: 75}
  - {name: 75-88%, score: 7, up_to_pct: 88}
  - {name: 88-94%, score: 8, up_to_pct: 94}
  - {name: 94-97%, score: 9, up_to_pct: 97}
  - {name: 97-100%, score: 10, up_to_pct: 99.999}
  - {name: 100%, score: 11, up_to_pct: 100}
