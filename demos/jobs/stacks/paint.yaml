# Paints a tree of stacks and masks for job.yaml to work on, and their flat frame.
clweave: 1
params: {size: 256, out: scans}
for_each:
  scan:
    - {name: monday/a, slices: 5}
    - {name: monday/b, slices: 8}
    - {name: tuesday/control/a, slices: 6}
    - {name: single, slices: 1}
programs: [stacks.cl]
data:
  raw:
    type: u16
    size: [$(size), $(size), $(slices)]
    save: $(out)/raw/$(name).tif
    compression: deflate
  mask: {type: u8, size: [$(size), $(size)], save: $(out)/masks/$(name).png}
  flat: {like: mask, type: f32, across_items: mean, save: $(out)/flat.tif}
tasks:
  - {kernel: paint_flat, range: flat, args: [flat, $(size)]}
  - kernel: paint
    range: mask
    args: [raw, mask, $(size), $(slices), $(scan)]
