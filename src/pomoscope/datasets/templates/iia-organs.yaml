# The seven diseases of YOLO11-IIA (Electronics 15, 3471, 2026), with a class for each organ that they occur on.
unit: lesion
names:
  0: leaf_alternaria
  1: fruit_anthracnose
  2: leaf_anthracnose
  3: leaf_marssonina
  4: leaf_scab
  5: fruit_scab
  6: leaf_sooty_blotch
  7: fruit_sooty_blotch
  8: trunk_valsa_canker
  9: branch_valsa_canker
  10: fruit_white_rot
  11: branch_white_rot
classes:
  leaf_alternaria: {disease: alternaria, organ: leaf}
  fruit_anthracnose: {disease: anthracnose, organ: fruit}
  leaf_anthracnose: {disease: anthracnose, organ: leaf}
  leaf_marssonina: {disease: marssonina, organ: leaf}
  leaf_scab: {disease: scab, organ: leaf}
  fruit_scab: {disease: scab, organ: fruit}
  leaf_sooty_blotch: {disease: sooty_blotch, organ: leaf}
  fruit_sooty_blotch: {disease: sooty_blotch, organ: fruit}
  trunk_valsa_canker: {disease: valsa_canker, organ: trunk}
  branch_valsa_canker: {disease: valsa_canker, organ: branch}
  fruit_white_rot: {disease: white_rot, organ: fruit}
  branch_white_rot: {disease: white_rot, organ: branch}
