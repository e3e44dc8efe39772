# Solves Laplace's equation by Jacobi's method, and stops when the solution has settled.
clweave: 1
params: {size: 64, tolerance: 1e-6, most: 100000, out: out}
programs: [jacobi.cl]
data:
  u: {type: f32, size: [$(size), $(size)], save: $(out)/solution.npy}
  v: {like: u}
  change: {type: f32, size: [1]}
  error: {like: change, fill: 0}
tasks:
  - kernel: start
    range: u
    args: [u, $(size)]

  # The host looks at `change` only after every 100th pass, so the devices rarely wait for it.
  # The kernel looks at it before it raises it, so only a declaration can say that it is a reduction.
  - repeat: $(most)
    until: {data: change, at_most: $(tolerance), every: 100}
    tasks:
      - {fill: change, value: 0}
      - kernel: relax
        range: u
        args: [u, v, {reduce: change, op: max}, $(size)]
      - swap: [u, v]

  # A step removes about 5 / size^2 of what is left to do.
  - repeat: 1
    until: {data: error, at_most: $(tolerance*size*size/2)}
    tasks:
      - kernel: compare
        range: u
        args: [u, {reduce: error, op: max}, $(size)]
