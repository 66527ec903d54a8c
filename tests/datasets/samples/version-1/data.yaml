format_version: 1
format: yolo
train: images/default
names:
  0: 锈病 <&>
  1: 'null'
  2: scab
  3: unused
classes:
  锈病 <&>:
    organ: fruit
    disease: rust
    grade: bad
  'null':
    organ: []
    disease: rot
    grade: null
  scab:
    organ: []
    disease: scab
    grade: null
  unused:
    organ: trunk
    disease: canker
    grade: null
unit: lesion
scale:
  name: mine
  kind: visual
  grades:
  - name: clean
    score: 0
    up_to_pct: null
  - name: bad
    score: 3
    up_to_pct: null
  source: a book
