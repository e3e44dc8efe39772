clweave: 1
programs: [a.cl]
data:
  a: {type: f32, size: [8, 4], fill: 1}
  b: {like: a, fill: 0}
tasks:
  - kernel: add_table
    range: [16]
    offset: [1]
    args:
      - {read: a, flat: x-1..x+2, reads: [[all, 3], {at: [7-x, 0], halo: [1, 0], wrap: true}]}
      - {unused: a}
      - {update: b, flat: x, writes: [{flat: -x+32}]}
  - {kernel: add_table, range: [0], args: [a, null, b]}
