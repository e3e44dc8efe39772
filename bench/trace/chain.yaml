# A chain of launches of two work-groups, each of which depends on both of the launch before.
clweave: 1
params: {steps: 1000, rounds: 1, parts: 1}
programs: [busy.cl]
data:
  u: {type: u32, size: [2], fill: 1}
  v: {like: u}
tasks:
  - repeat: $(steps)
    tasks:
      - kernel: churn
        range: u
        local: [1]
        split: $(parts)
        args: [{read: u, at: [x], halo: 1}, {write: v, at: [x]}, $(u.x), $(rounds)]
      - swap: [u, v]
