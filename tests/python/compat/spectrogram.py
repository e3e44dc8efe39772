"""Transforms the windows of each channel of a recording on disk, from a pool of threads."""
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import clweave as cw

k = cw.program("""
kernel void transform(global const short *windows, constant float *taper, global float2 *spectrum,
                      local float *window)
{
    int bin = get_global_id(0), n = get_global_size(0), row = get_global_id(1);
    window[bin] = windows[row * n + bin] * taper[bin];
    barrier(CLK_LOCAL_MEM_FENCE);
    float2 sum = 0;
    for (int t = 0; t < n; t++) {
        float turn = 2.0f * (bin * t % n) / n;
        sum += window[t] * (float2)(cospi(turn), -sinpi(turn));
    }
    spectrum[row * n + bin] = sum;
}
""")
N = 32
taper = cw.array(np.hanning(N), np.float32)

with tempfile.NamedTemporaryFile() as file:
    tones = 1000 * np.sin(np.outer(np.arange(2048), [3, 5, 11]) * 2 * np.pi / N)
    tones.astype(np.int16).tofile(file.name)
    recording = np.memmap(file.name, np.int16, mode="r").reshape(-1, 3)
    windows = sliding_window_view(recording, N, axis=0)[::N // 2]
    spectra = cw.empty((3, len(windows), N), np.complex64)

    def transform(channel):
        k.transform(cw.read(windows[:, channel], at="y"), taper, cw.write(spectra[channel]),
                    cw.local(N), over=spectra[channel], local=(N, 1))

    with cw.trace() as trace, ThreadPoolExecutor(3) as pool:
        list(pool.map(transform, range(3)))
    expected = np.fft.fft(windows * np.hanning(N)).transpose(1, 0, 2)

np.testing.assert_allclose(spectra, expected, atol=0.1)
np.testing.assert_allclose(spectra[1].imag, expected[1].imag, atol=0.1)
assert np.abs(spectra[:, 0, :N // 2]).argmax(axis=1).tolist() == [3, 5, 11]
assert "transform" in str(trace.report)

try:
    k.transform(tones[:N, 0], taper, spectra, cw.local(N), over=N, local=N)
except cw.Error as error:
    assert isinstance(error, TypeError) and "windows" in str(error)
    print("ok")
