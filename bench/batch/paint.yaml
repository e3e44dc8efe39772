# Makes the inputs of blur.yaml.
clweave: 1
params: {count: 10, side: 1024, format: png, out: in}
for_each: {seed: 0..$(count)}
programs: [kernels.cl]
data:
  picture: {type: u8, size: [$(side), $(side)], channels: 3, save: $(out)/$(seed).$(format)}
tasks:
  - {kernel: paint, range: picture, args: [{write: picture, at: [x, y]}, $(side), $(seed)]}
