clweave: 1
params: {more: 0}
for_each: {seed: 1..3}
programs: [{file: double.cl, options: -DMORE=$(more)}]
data: {a: {type: u8, size: [1], fill: $(seed), save: out/$(seed).raw}}
tasks: [{kernel: multiply, range: a, args: [a]}]
