# A batch that is bound by its kernel.
clweave: 1
params: {count: 200, width: 1024, rounds: 20000, out: out}
for_each: {seed: 0..$(count)}
programs: [kernels.cl]
data:
  state: {type: u32, size: [$(width)], fill: $(seed), save: $(out)/$(seed).npy}
tasks:
  - {kernel: spin, range: state, args: [{update: state, at: [x]}, $(rounds)]}
