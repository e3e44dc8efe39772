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
    args: [u, $(size)]

  # The kernel's source shows what a work-item touches, so each step can be spread over the devices.
  - repeat: $(steps)
    tasks:
      - kernel: diffuse
        range: u
        args: [u, v, $(size), $(rate)]
      - swap: [u, v]

  # A loop of one pass fails the job unless its `until` holds. The kernel looks at `error` before it
  # raises it, so only a declaration can say that this is a reduction.
  - repeat: 1
    until: {data: error, at_most: 1e-4}
    tasks:
      - kernel: compare
        range: u
        args: [u, {reduce: error, op: max}, $(size), $(rate), $(steps)]
