# What plain_loop.c does, as a batch.
clweave: 1
params: {input: in, format: png, channels: 3, kernel: blur, compression: none, out: out}
for_each: $(input)/*.$(format)
programs: [kernels.cl]
data:
  in: {load: $(item), channels: $(channels)}
  out: {like: in, save: $(out)/$(stem).$(format), compression: $(compression)}
tasks:
  - kernel: $(kernel)
    range: in
    args: [{read: in, at: [x, y], halo: 1}, {write: out, at: [x, y]}, $(in.x), $(in.y)]
