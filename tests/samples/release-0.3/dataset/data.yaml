format_version: 1
format: yolo
train: images/default
names:
  0: healthy
  1: rust
  2: other
  3: unidentified
  4: yellow_spot
  5: leaf_scab
classes:
  healthy:
    organ: leaf
    disease: healthy
    grade: null
  rust:
    organ: leaf
    disease: rust
    grade: null
  other:
    organ: []
    disease: unknown
    grade: null
  unidentified:
    organ: leaf
    disease: unidentified
    grade: null
  yellow_spot:
    organ: leaf
    disease: yellow_spot
    grade: null
  leaf_scab:
    organ: leaf
    disease: scab
    grade: null
unit: organ
scale: null
