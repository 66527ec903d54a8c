# Minutes on a laptop: the settings of the leaf8 benchmark.
imgsz: 256
epochs: 20
warmup_epochs: 1
close_mosaic: 5
keep: last
