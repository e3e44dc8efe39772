# Heat spreads over a plate. The start is a standing wave, whose decay is known exactly, so the job
# can check its own result.
clweave: 1
params: {size: 1024, steps: 200, rate: 0.2}
programs: [heat.cl]
data:
  u: {type: f32, size: [$(size), $(size)]}
  v: {like: u}
  error: {type: f32, size: [1], fill: 0}
tasks:
  - kernel: start
    range: u
    args: [{write: u, at: [x, y]}, $(size)]

  # Saying what a work-item touches is all that it takes to spread a kernel over the devices.
  - repeat: $(steps)
    tasks:
      - kernel: diffuse
        range: u
        args: [{read: u, at: [x, y], halo: 1}, {write: v, at: [x, y]}, $(size), $(rate)]
      - swap: [u, v]

  # A loop of one pass fails the job unless its `until` holds.
  - repeat: 1
    until: {data: error, at_most: 1e-4}
    tasks:
      - kernel: compare
        range: u
        args: [{read: u, at: [x, y]}, {reduce: error, op: max}, $(size), $(rate), $(steps)]
