# The four visual mosaic grades of DTF-YOLOv11n (Plants, 2026). Draw one box around each whole leaf.
unit: organ
names: [healthy, light, moderate, severe]
classes:
  healthy: {organ: leaf, disease: healthy, grade: healthy}
  light: {organ: leaf, disease: mosaic, grade: light}
  moderate: {organ: leaf, disease: mosaic, grade: moderate}
  severe: {organ: leaf, disease: mosaic, grade: severe}
