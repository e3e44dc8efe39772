# C = A B. A device that takes some rows of C gets only those rows of A.
clweave: 1
params: {size: 512, out: out}
programs: [product.cl]
data:
  a: {type: f32, size: [$(size), $(size)]}
  b: {like: a}
  c: {like: a, save: $(out)/product.npy}
  wrong: {type: u32, size: [1], fill: 0}
tasks:
  - kernel: start
    range: a
    args: [{write: a, at: [x, y]}, {write: b, at: [x, y]}, $(size)]
  - kernel: multiply
    range: c
    args: [{read: a, at: [all, y]}, {read: b, at: [x, all]}, {write: c, at: [x, y]}, $(size)]
  - repeat: 1
    until: {data: wrong, at_most: 0}
    tasks:
      - kernel: compare
        range: c
        args: [{read: c, at: [x, y]}, {reduce: wrong, op: sum}, $(size)]
