# Paints some pictures for job.yaml to work on.
clweave: 1
params: {count: 12, out: photos}
for_each: {number: 0..$(count)}
programs: [images.cl]
data:
  photo:
    type: u8
    size: [$(640+number%3), 480]
    channels: 3
    save: $(out)/rings-$(number).png
tasks:
  - kernel: paint
    range: photo
    args: [photo, $(photo.x), $(number)]
