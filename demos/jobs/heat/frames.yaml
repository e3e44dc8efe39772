# A long simulation that saves a frame every 100 steps. Run it with --checkpoint 10, stop or kill it,
# and add --resume: it continues from its checkpoint, on whatever devices you choose then.
clweave: 1
params: {size: 512, frames: 200, rate: 0.02, out: out}
programs: [heat.cl]
data:
  u: {type: f32, size: [$(size), $(size)], save: $(out)/end.npy}
  v: {like: u}
tasks:
  - {kernel: start, range: u, args: [u, $(size)]}
  - repeat: $(frames)
    index: frame
    tasks:
      - repeat: 100
        tasks:
          - kernel: diffuse
            range: u
            args: [u, v, $(size), $(rate)]
          - swap: [u, v]
      - {save: u, to: "$(out)/frames/$(frame:03).tif"}
