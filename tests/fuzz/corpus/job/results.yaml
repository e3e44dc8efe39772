clweave: 1
for_each: {row: [{a: 1, b: 2.5}, {a: 3, b: x}], seed: 0..2}
data:
  n: {type: i32, size: [$(pow(2; a)), $(ceil(sqrt(5)))], fill: 1, across_items: mean, save: n.tif}
tasks:
  - repeat: 3
    index: t
    tasks:
      - {kernel: add, range: n, args: [{update: n, at: [x*1, 1+y-1]}, {value_of: n}]}
      - {save: n, to: "$(row)/$(t:03).tif", compression: lzw}
table: {save: t.csv, columns: {b: $(b), n: {data: n, at: [1, 0], channel: 0}}}
