# The DTF-YOLO11n paper. It ran on Ultralytics, which accumulates gradients to a batch of 64.
imgsz: 640
epochs: 100
batch: 16
effective_batch: 64
lr: 0.00125
beta1: 0.9
weight_decay: 0.0005
warmup_epochs: 3
mosaic: 1.0
close_mosaic: 10
