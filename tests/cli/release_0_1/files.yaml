clweave: 1
params: {more: 0}
for_each: "*.bin"
programs: [{file: double.cl, options: -DMORE=$(more)}]
data: {a: {load: $(item), type: u8, save: out/$(stem).raw}}
tasks: [{kernel: multiply, range: a, args: [a]}]
