# A sweep that keeps nothing but a table, a mean and a stack.
clweave: 1
params: {count: 1000, out: out}
for_each: {seed: 0..$(count)}
programs: [kernels.cl]
data:
  image: {type: f32, size: [64, 64], fill: $(seed), across_items: mean, save: $(out)/mean.npy}
  state: {type: u32, size: [4], fill: $(seed), across_items: stack, save: $(out)/stack.raw}
tasks:
  - {kernel: spin, range: state, args: [state, 1]}
table:
  save: $(out)/table.csv
  columns: {seed: $(seed), state: {data: state}}
