/* The names of first.cl with other meanings. It is built with -D BIAS=0.9f -DOFFSET(v)=(v+1). */
#pragma OPENCL FP_CONTRACT OFF
#ifdef COUNT
#error a macro of another program has come through
#endif
#define AT (get_global_id(0) + get_global_size(0) * get_global_id(1))

typedef int real;
typedef struct {
    float bias, gain;
} tuning;
enum { OTHER, SHIFT = 11 };
constant float weights[2] = {0.8f, 0.6f};

float blend(float a, float b) { return a * weights[0] - b * BIAS; }

kernel void scale(global const float *a, global float *out, float k) { out[AT] = OFFSET(a[AT] * k); }
kernel void step(global const float *a, global const float *b, global float *out) { out[AT] = blend(a[AT], b[AT]); }
kernel void tune(global const float *a, global float *out, tuning by) { out[AT] = a[AT] * by.gain - by.bias; }
kernel void stir(global const uint *a, global uint *out) { out[AT] = a[AT] + (real)(a[AT] >> SHIFT); }
