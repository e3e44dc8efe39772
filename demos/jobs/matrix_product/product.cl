/* A product of square matrices of small integers, which floats hold exactly. */

int a_at(int row, int column)
{
    return (row + 2 * column) % 5 - 1;
}

int b_at(int row, int column)
{
    return (3 * row + column) % 7 - 2;
}

kernel void start(global float *a, global float *b, int size)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    a[y * size + x] = a_at(y, x);
    b[y * size + x] = b_at(y, x);
}

kernel void multiply(global const float *a, global const float *b, global float *c, int size)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < size; k++) {
        sum += a[y * size + k] * b[k * size + x];
    }
    c[y * size + x] = sum;
}

/* The terms repeat every 35 steps, and each whole round adds up to 35. */
kernel void compare(global const float *c, global uint *wrong, int size)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int expected = size / 35 * 35;
    for (int k = 0; k < size % 35; k++) {
        expected += a_at(y, k) * b_at(k, x);
    }
    if (c[y * size + x] != expected) {
        atomic_inc(wrong);
    }
}
