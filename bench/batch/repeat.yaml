# Two long loops: one whose graph can be submitted again, and one that uses its index.
clweave: 1
params: {passes: 1000, out: out}
programs: [kernels.cl]
data:
  u: {type: u32, size: [1], fill: 0, save: $(out)/sum.raw}
  v: {like: u}
tasks:
  - repeat: $(passes)
    tasks:
      - {kernel: count, range: u, args: [u, {write: v}, 1]}
      - swap: [u, v]
  - repeat: $(passes)
    index: t
    tasks:
      - {kernel: count, range: u, args: [u, {write: v}, $(t)]}
      - swap: [u, v]
