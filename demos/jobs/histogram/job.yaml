# Counts bytes. Each device adds into a copy of the histogram, and the copies are summed.
clweave: 1
params: {rows: 4096, passes: 1, out: out}
programs: [histogram.cl]
data:
  bytes: {type: u8, size: [4096, $(rows)]}
  counts: {type: u32, size: [256], fill: 0, save: $(out)/counts.npy}
  wrong: {type: u32, size: [1], fill: 0}
tasks:
  - kernel: start
    range: bytes
    args: [bytes]
  - repeat: $(passes)
    tasks:
      - kernel: count
        range: [$(rows*64)]
        local: [64]
        args: [bytes, counts, {local: 256, type: u32}]
  - repeat: 1
    until: {data: wrong, at_most: 0}
    tasks:
      - kernel: compare
        range: counts
        args: [counts, wrong, $(rows*passes)]
