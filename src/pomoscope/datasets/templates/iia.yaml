# The seven classes of YOLO11-IIA (Electronics 15, 3471, 2026), with the organs that each occurs on.
# A class with several organs gives findings whose organ is unknown; the template iia-organs tells them apart.
unit: lesion
names: [alternaria, anthracnose, marssonina, scab, sooty_blotch, valsa_canker, white_rot]
classes:
  alternaria: {disease: alternaria, organ: leaf}
  anthracnose: {disease: anthracnose, organ: [fruit, leaf]}
  marssonina: {disease: marssonina, organ: leaf}
  scab: {disease: scab, organ: [leaf, fruit]}
  sooty_blotch: {disease: sooty_blotch, organ: [leaf, fruit]}
  valsa_canker: {disease: valsa_canker, organ: [trunk, branch]}
  white_rot: {disease: white_rot, organ: [fruit, branch]}
