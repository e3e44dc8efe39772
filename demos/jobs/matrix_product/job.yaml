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
    args: [a, b, $(size)]
  - kernel: multiply
    range: c
    args: [a, b, c, $(size)]
  - repeat: 1
    until: {data: wrong, at_most: 0}
    tasks:
      - kernel: compare
        range: c
        args: [c, wrong, $(size)]
