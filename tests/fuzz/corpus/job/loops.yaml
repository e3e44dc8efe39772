clweave: 1
params: {n: 8, half: $(n/2)}
for_each: {seed: 0..3, rate: [0.5, 2]}
data:
  u: &ring {type: u32, size: [$(n)], fill: $(seed), save: $(seed)-$(rate).npy}
  v: {like: u}
  e: {<<: *ring, type: f32, save: e.dat, format: raw}
tasks:
  - repeat: 5
    index: t
    until: {data: e, at_most: 1e-6, every: 2}
    tasks:
      - kernel: kernels.step_ring
        range: u
        local: [3]
        round_up: true
        split: 2
        args: [{read: u, at: [x], halo: 1, wrap: true}, {write: v, at: [x]}, $(u.x), $(t)]
      - swap: [u, v]
  - {fill: e, value: 0, at: [0..$(half)]}
  - {copy: u, to: v, at: [1], to_at: [2]}
