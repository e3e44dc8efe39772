"""Trains a classifier on minibatches that are slices of one array, and logs from a host task."""
import numpy as np

import clweave as cw

k = cw.program("""
kernel void errors(global const float *x, global const uchar *label, global const float *w,
                   global float *error)
{
    int row = get_global_id(0);
    float z = 0;
    for (int f = 0; f < FEATURES; f++)
        z += x[row * FEATURES + f] * w[f];
    error[row] = 1 / (1 + exp(-z)) - label[row];
}

kernel void descend(global const float *x, global const float *error, global float *w, int rows,
                    float rate)
{
    int f = get_global_id(0);
    float slope = 0;
    for (int row = 0; row < rows; row++)
        slope += error[row] * x[row * FEATURES + f];
    w[f] -= rate * slope / rows;
}
""", options="-DFEATURES=6")

random = np.random.default_rng(1)
features = random.normal(size=(1000, 6))
labels = features @ [2, -1, 0, 0.5, 3, -2] > 0

x = cw.array(features, dtype=np.float32)
y = cw.array(labels)
weights = cw.zeros(6, dtype=np.float32)
history = []


def log(w, *, epoch):
    history.append((epoch, np.mean((features @ w > 0) == labels)))


expected = np.zeros(6)
for epoch in range(5):
    for start in range(0, len(x), 128):
        batch = slice(start, start + 128)
        error = cw.empty(len(x[batch]), np.float32)
        k.errors(cw.read(x[batch]), cw.read(y[batch]), cw.read(weights, at="all"),
                 cw.write(error), over=error)
        k.descend(x[batch], error, weights, len(error), 1 / (1 + epoch), over=weights)

        slope = (1 / (1 + np.exp(-features[batch] @ expected)) - labels[batch]) @ features[batch]
        expected -= slope / len(error) / (1 + epoch)
    cw.host(log, cw.read(weights), epoch=epoch)

cw.wait()
np.testing.assert_allclose(weights, expected, atol=1e-4)
assert [epoch for epoch, _ in sorted(history)] == [0, 1, 2, 3, 4] and max(history)[1] > 0.95
assert str(weights) == str(weights.get())
print("ok")
