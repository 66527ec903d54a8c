# For detectors that must work on other people's photos, and for fine-tuning a bundled one.
imgsz: 320
epochs: 30
warmup_epochs: 1
backbone_lr: 0.5
weight_decay: 0.02
balance: 0.5
saturation: 0.5
turn: 0.75
mosaic: 0.3
close_mosaic: 3
paste: 0.4
harsh: 0.5
