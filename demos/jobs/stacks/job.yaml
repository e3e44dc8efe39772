# Corrects a tree of 16-bit TIFF stacks with one flat frame, and measures each within the mask of the
# same relative path. It saves a mirrored tree, a table, and the mean projection and the histogram of
# the whole batch. Without scans of your own (--set input=FOLDER), run paint.yaml first.
clweave: 1
params: {input: scans, out: out}
for_each: "$(input)/raw/**/*.tif"
programs: [stacks.cl]
data:
  raw: {load: $(item), type: u16, reshape: [$(flat.x), $(flat.y), $(raw.z)]}  # also of one page
  flat: {load: $(input)/flat.tif, convert: f32, shared: true}
  mask: {load: $(input)/masks/$(relative).png, palette: index, size: [$(flat.x), $(flat.y)]}
  clean:
    type: u16
    size: [$(raw.x), $(raw.y), $(raw.z)]
    save: $(out)/clean/$(relative).tif
  projection: {type: u16, size: [$(raw.x), $(raw.y)], across_items: mean, save: $(out)/mean.tif}
  histogram: {type: u32, size: [256], fill: 0, across_items: sum, save: $(out)/histogram.npy}
  found: {type: u32, size: [2], fill: 0}
tasks:
  - kernel: correct
    range: raw
    args: [raw, flat, clean, $(raw.x), $(raw.y), $(raw.z)]
  - kernel: measure
    range: projection
    args: [clean, mask, projection, found, histogram, $(raw.x), $(raw.y), $(raw.z)]
table:
  save: $(out)/cells.csv
  columns:
    file: $(relative)
    slices: $(raw.z)
    area: {data: found, at: [0]}
    light: {data: found, at: [1]}
