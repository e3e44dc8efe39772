# What plain_loop.c does, as a batch.
clweave: 1
params: {input: in, format: png, out: out}
for_each: $(input)/*.$(format)
programs: [kernels.cl]
data:
  in: {load: $(item), channels: 3}
  out: {like: in, save: $(out)/$(stem).$(format)}
tasks:
  - kernel: blur
    range: in
    args: [{read: in, at: [x, y], halo: 1}, {write: out, at: [x, y]}, $(in.x), $(in.y)]
