# Halves each PNG of a folder, and finds its edges. Without photos of your own (--set input=FOLDER),
# run paint.yaml first.
clweave: 1
params: {input: photos, out: out}
for_each: "$(input)/*.png"
programs: [images.cl]
data:
  photo: {load: $(item), channels: 3}
  small:
    type: u8
    size: [$((photo.x+1)/2), $((photo.y+1)/2)]
    channels: 3
    save: $(out)/small/$(stem).png
  edges: {like: small, channels: 1, save: $(out)/edges/$(stem).png}
tasks:
  # `small` is an image to the first kernel, and a plain buffer to the second.
  - kernel: halve
    range: small
    args: [photo, {sampler: linear, edge: clamp}, small]
  - kernel: find_edges
    range: edges
    args: [small, edges, $(small.x), $(small.y)]
