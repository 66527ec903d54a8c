# The second stage, which names diseases and draws masks on the crop of one organ.
imgsz: 224
epochs: 20
batch: 24
lr: 0.002
backbone_lr: 0.2
weight_decay: 0.05
warmup_epochs: 0.5
balance: 0.7
hue: 0.03
saturation: 0.5
value: 0.35
degrees: 180
scale: 0.12
translate: 0.05
paste: 0.5
harsh: 0.7
