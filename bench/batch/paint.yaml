# Makes the inputs of blur.yaml.
clweave: 1
params: {count: 10, side: 1024, format: png, type: u8, channels: 3, kernel: paint,
         compression: none, out: in}
for_each: {seed: 0..$(count)}
programs: [kernels.cl]
data:
  picture:
    type: $(type)
    size: [$(side), $(side)]
    channels: $(channels)
    save: $(out)/$(seed).$(format)
    compression: $(compression)
tasks:
  - {kernel: $(kernel), range: picture, args: [{write: picture, at: [x, y]}, $(side), $(seed)]}
