/* Kernels, each with launches and what must be derived for them. test_regions.c has the syntax. */
#define X get_global_id(0)
#define Y get_global_id(1)
#define Z get_global_id(2)
#define IN global const float *
#define OUT global float *

/* ---- Rows, and flat arrays ---- */

//> copy 64x32: @64x32 @64x32 64
//= {read: a, at: [x, y]}
//= {write: b, at: [x, y]}
//= splits along xy
//> copy 64x32: @2048 @2048 64
//= {read: a, at: [64*y]}
//= {write: b, at: [64*y]}
//= splits along y
//> copy 60x32: @2048 @64x32 64
//= {read: a, at: [64*y]}
//= {write: b, at: [x, y]}
//= splits along xy
//> copy 62x30 from 1x1: @64x32 @64x32 64
//= {read: a, at: [x, y]}
//= {write: b, at: [x, y]}
//= splits along xy
//> copy 64x64: @32x32 @64x64 64
//= refused: argument 1 (a): the launch would go outside "a": at regions.cl:30, work-item [63, 63] reads element 4095
kernel void copy(IN a, OUT b, int n)
{
    b[Y * n + X] = a[Y * n + X];
}

//> guarded 1000 by 64: @1000 @1000 1000
//= {read: a, at: [x]}
//= {write: b, at: [x]}
//= splits along x
//> guarded 2048: @64x32 @16x16x8 2048
//= {read: a, flat: x}
//= {write: b, flat: x}
//= splits along x
//> guarded 64: @64 @64 0
//= {unused: a}
//= {unused: b}
//= splits along x
kernel void guarded(IN a, OUT b, uint n)
{
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= n)
        return;
    b[i] = a[i];
}

//> transpose 64x32: @64x32 @32x64 64 32
//= {read: a, at: [x, y]}
//= {write: b, at: [y, x]}
//= splits along xy
kernel void transpose(IN a, OUT b, int w, int h)
{
    b[mad24((int)X, h, (int)Y)] = a[mul24((int)Y, w) + X];
}

//> reverse 64: @64 @64 64
//= {read: a, at: [x]}
//= {write: b, at: [-x+63]}
//= splits along x
kernel void reverse(IN a, OUT b, int n)
{
    b[n - 1 - X] = a[X];
}

//> unflatten 2048: @2048 @64x32 64 32
//= {read: a, at: [x], reads: [[x-64], [x-8]]}
//= {write: b, flat: x}
//= splits along x
kernel void unflatten(IN a, OUT b, int w, int h)
{
    int x = X % w, y = X / w;
    b[y * w + x] = a[y * w + x] + (y > 0 ? a[(y - 1) * w + x] : 0) + (y > 0 && x > 8 ? a[y * w + x - 8] : 0);
}

//> double_up 32x16: @32x16 @64x32 32
//= {read: a, at: [x, y]}
//= {write: b, at: [2*x, 2*y]}
//= splits along xy
kernel void double_up(IN a, OUT b, int w)
{
    OUT at = b + 4 * Y * w + 2 * X;
    at[0] = at[1] = at[2 * w] = at[2 * w + 1] = a[Y * w + X];
}

//> every_other 32: @64
//= {update: b, at: [2*x]}
//= splits along x
kernel void every_other(OUT b)
{
    b[X << 1] = 0;
}

/* ---- Edges ---- */

typedef struct {
    int width, height;
} extent;

float clamped(IN a, int2 at, extent size)
{
    at = clamp(at, (int2)0, (int2)(size.width, size.height) - 1);
    return a[at.y * size.width + at.x];
}

//> blur 64x32: @64x32 @64x32 64,32
//= {read: a, at: [x, y], halo: 2}
//= {write: b, at: [x, y]}
//= splits along xy
//> blur 64x32: @64x32 =0 64,32
//= {read: a, at: [x, y], halo: 2}
//= {write: a, at: [x, y]}
//= whole: one part would read (argument 1, at regions.cl:108)
kernel void blur(IN a, OUT b, extent size)
{
    float sum = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
            sum += clamped(a, (int2)(X + dx, Y + dy), size);
    b[Y * size.width + X] = sum;
}

//> interior 64x32: @64x32 @64x32 64 32
//= {read: a, at: [x, y], halo: 1}
//= {update: b, at: [x, y]}
//= splits along xy
kernel void interior(IN a, OUT b, int w, int h)
{
    int x = X, y = Y, i = y * w + x;
    bool is_edge = x == 0 || y == 0 || x == w - 1 || y == h - 1;
    if (!is_edge)
        b[i] = a[i - 1] + a[i + 1] + a[i - w] + a[i + w];
}

//> bordered 64x32: @64x32 @64x32 64 32
//= {read: a, at: [x..x+2, y..y+2]}
//= {write: b, at: [x, y]}
//= splits along xy
kernel void bordered(IN a, OUT b, uint w, uint h)
{
    uint x = X, y = Y;
    if ((x + 1 < w) & (y + 1 < h))
        b[y * w + x] = a[y * w + x] + a[(y + 1) * w + x + 1];
    else
        b[x + y * w] = 0;
}

//> torus 64x32: @64x32 @64x32 64 32
//= {read: a, at: [x, y], halo: 1, wrap: true}
//= {write: b, at: [x, y]}
//= splits along xy
kernel void torus(IN a, OUT b, int w, int h)
{
    int x = X, y = Y;
    float sum = 0;
    for (int dy = -1; dy < 2; dy++)
        for (int dx = -1; dx < 2; dx++)
            sum += a[(y + dy + h) % h * w + (x + dx + w) % w];
    b[y * w + x] = sum;
}

//> ring 64: @64 @64
//= {read: a, at: [x], halo: 1, wrap: true}
//= {write: b, at: [x]}
//= splits along x
kernel void ring(IN a, OUT b)
{
    b[X] = a[(X + 1) & 63] + a[X == 0 ? 63 : X - 1];
}

constant int offsets[] = {-3, 0, 3};

//> tabled 58 from 3: @64 @64
//= {read: a, at: [x], halo: 3}
//= {write: b, at: [x]}
//= splits along x
kernel void tabled(IN a, OUT b)
{
    float sum = 0;
    for (int k = 0; k != 3; k++)
        sum += a[X + offsets[k]];
    b[X] = sum;
}

/* ---- Loops ---- */

//> product 32x16: @24x16 @32x24 @32x16 24 32
//= {read: a, at: [all, y]}
//= {read: b, at: [x, all]}
//= {update: c, at: [x, y]}
//= splits along xy
kernel void product(IN a, IN b, OUT c, int inner, int w)
{
    for (int k = 0; k < inner; k++)
        c[Y * w + X] += a[Y * inner + k] * b[k * w + X];
}

//> walk 16: @24x16 @384 3 8
//= {read: a, at: [all, x]}
//= {write: b, at: [24*x]}
//= splits along x
kernel void walk(IN a, OUT b, int runs, int length)
{
    a += X * runs * length;
    b += X * runs * length;
    do {
        for (IN end = a + length; a != end;)
            *b++ = *a++;
    } while (--runs > 0);
}

//> triangle 32: @32x32 32
//= {update: m, at: [x-31..x+1, x]}
//= splits along x
//> triangle 32: @1024 32
//= {update: m, at: [33*x-31]}
//= splits along x
kernel void triangle(OUT m, int n)
{
    for (uint k = X + 1; k-- > 0;)
        m[X * n + k] = 1;
}

//> stride 64: @200 @200 200
//= {read: a, at: [x], reads: [[x+64], [x+128], [x+192]]}
//= {write: b, at: [x], writes: [[x+64], [x+128], [x+192]]}
//= splits along x
//> stride 64: @64x100 @64x100 6400
//= {read: a, at: [x, all]}
//= {write: b, at: [x, all]}
//= splits along x
kernel void stride(IN a, OUT b, int n)
{
    for (int i = X; i < n; i += get_global_size(0))
        b[i] = a[i];
}

//> rows 256 by 16: @100x16 @16 100
//= {write: b, at: [all, group.x]}
//= {write: sums, at: [group.x]}
//= splits along x
kernel void rows(OUT b, OUT sums, int w)
{
    for (int x = get_local_id(0); x < w; x += get_local_size(0))
        b[get_group_id(0) * w + x] = 1;
    if (get_local_id(0) == 0)
        sums[get_group_id(0)] = w;
}

//> search 16: @8x16 @16
//= {read: a, at: [all, x]}
//= {update: b, at: [x]}
//= splits along x
kernel void search(IN a, OUT b)
{
    for (int k = 0; k < 8; k++) {
        if (a[X * 8 + k] > 0) {
            b[X] = k;
            break;
        }
    }
}

//> tree 256 by 64: @256
//= {update: a, at: [x]}
//= splits along x
kernel void tree(OUT a)
{
    for (uint step = 32; step; step >>= 1) {
        if (get_local_id(0) < step)
            a[X] += a[X + step];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

/* ---- Several regions of one array ---- */

//> eliminate 60x60 by 8x8: @64x64 3 64
//= {update: m, at: [x+4, y+4], reads: [[3, y+4], [x+4, 3]]}
//= splits along xy
//> eliminate 60x60 by 8x8: @4096 3 64
//= {update: m, at: [64*y+260], reads: [[64*y+259], [x+196]]}
//= splits along y
kernel void eliminate(OUT m, int k, int n)
{
    int x = k + 1 + X, y = k + 1 + Y;
    if (x < n && y < n)
        m[y * n + x] -= m[y * n + k] * m[k * n + x];
}

//> wavefront 16 by 4: @33x33 3 33
//= {update: m, at: [4*group.x+1, -4*group.x+13], reads: [[4*group.x..4*group.x+5, -4*group.x+12..-4*group.x+17]]}
//= splits along x
//> wavefront 16 by 4: @1089 3 33
//= {update: m, at: [-128*group.x+430], reads: [[-128*group.x+397..-128*group.x+529]]}
//= splits along x
kernel void wavefront(OUT m, int diagonal, int pitch)
{
    int corner = ((diagonal - get_group_id(0)) * pitch + get_group_id(0)) * 4;
    int x = get_local_id(0) + 1;
    float edges = m[corner + x] + m[corner + x * pitch];
    for (int y = 1; y <= 4; y++)
        m[corner + y * pitch + x] = edges;
}

//> halves 32: @64 32
//= {update: m, at: [x], writes: [[x+32]]}
//= splits along x
kernel void halves(OUT m, int half_length)
{
    float first = m[X];
    m[X] = m[X + half_length];
    m[X + half_length] = first;
}

//> shift 63: @64
//= {write: m, at: [x], reads: [[x+1]]}
//= whole: one part would read
kernel void shift(OUT m)
{
    m[X] = m[X + 1];
}

/* ---- Types ---- */

typedef struct {
    float3 place;
    char kind;
    int count;
} particle;

//> fields 64: @64 @64 @64
//= {read: a, at: [x]}
//= {write: b, at: [x]}
//= {update: c, at: [x]}
//= splits along x
kernel void fields(global const particle *a, global particle *b, global particle *c)
{
    b[X] = a[X];
    c[X].count = 1;
}

//> vectors 16: @64 @16*3 @64
//= {read: a, at: [4*x]}
//= {write: b, at: [x]}
//= {write: c, at: [4*x]}
//= splits along x
kernel void vectors(IN a, OUT b, OUT c)
{
    vstore3(vload4(X, a).xyz, X, b);
    ((global float4 *)c)[X] = 0;
}

//> picture 32x16: @32x16*4 @32x16*4
//= {read: a, at: [x..x+2, y]}
//= {write: b, at: [x, y]}
//= splits along xy
kernel void picture(read_only image2d_t a, write_only image2d_t b)
{
    const sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int2 at = (int2)(X, Y);
    write_imagef(b, at, read_imagef(a, nearest, at) + read_imagef(a, nearest, at + (int2)(1, 0)));
}

//> together 64 by 16: @64 @64
//= {read: a, at: [16*group.x]}
//= {write: b, at: [16*group.x]}
//= splits along x
kernel void together(IN a, OUT b)
{
    local float tile[16];
    event_t done = async_work_group_copy(tile, a + 16 * get_group_id(0), 16, 0);
    wait_group_events(1, &done);
    done = async_work_group_copy(b + 16 * get_group_id(0), tile, 16, 0);
    wait_group_events(1, &done);
}

/* ---- Modes ---- */

//> choose 64: @64 @64 @64 1
//= {unused: a}
//= {read: b, at: [x]}
//= {write: c, at: [x]}
//= splits along x
//> choose 64: null @64 @64 0
//= {read: b, at: [x]}
//= {write: c, at: [x]}
//= splits along x
//> choose 64: @64 null @64 1
//= refused: argument 2 (b): it is null, but at regions.cl:399, work-item 63 reads
kernel void choose(OUT a, OUT b, OUT c, int flip)
{
    OUT from = a && !flip ? a : b;
    c[X] = from[X];
    c[X] *= c[X];
}

//> by_data 64: @64 @64 @64
//= {read: a, at: [x]}
//= {update: b, at: [x]}
//= {write: c, at: [x]}
//= splits along x
kernel void by_data(IN a, OUT b, OUT c)
{
    if (a[X] > 0) {
        b[X] = 1;
        c[X] = 1;
    } else {
        c[X] = 2;
    }
}

//> count 64: @64 @256 @1 @64
//= {read: a, at: [x]}
//= {reduce: bins, op: sum}
//= {reduce: most, op: max}
//= {update: own, at: [x]}
//= splits along x
kernel void count(global const uchar *a, global uint *bins, global int *most, global int *own)
{
    atomic_inc(bins + a[X]);
    atomic_max(most, a[X]);
    atomic_add(own + X, 2);
}

//> compact 64: @1 @64
//= {update: total}
//= {update: b}
//= whole: the same or interleaved elements of "total", at regions.cl:437
kernel void compact(global int *total, OUT b)
{
    b[atomic_inc(total)] = 1;
}

//> first_only 64: @1
//= {update: b}
//= splits along x
kernel void first_only(OUT b)
{
    if (X == 0)
        *b += 1;
}

/* ---- What cannot be proved ---- */

//> gather 64: @100 @64 @64
//= {read: a}
//= {read: where, at: [x]}
//= {write: b, at: [x]}
//= splits along x
kernel void gather(IN a, global const int *where, OUT b)
{
    b[X] = a[where[X]];
}

//> scatter 64: @64 @100
//= {read: where, at: [x]}
//= {update: b}
//= whole: which elements of "b" are written at regions.cl:467
kernel void scatter(global const int *where, OUT b)
{
    b[where[X]] = 1;
}

//> overflow 64: @100 100000000
//= {update: b}
//= whole: may overflow
kernel void overflow(OUT b, int factor)
{
    b[(int)X * factor - 63 * factor] = 1;
}

//> narrow 512: @256
//= {update: b, at: [x-256], writes: [[x]]}
//= whole: one part would write
kernel void narrow(OUT b)
{
    b[(uchar)X] += 1;
}

//> lost 64: @64 @64
//= {update: a}
//= {update: b}
//= whole: regions.cl:493 goes through a pointer that cannot be traced
kernel void lost(OUT a, OUT b)
{
    OUT both[] = {a, b};
    both[X & 1][X] = 1;
}

/* ---- What only looks simple ---- */

typedef struct {
    OUT values;
} field;

inline void put(field *to, int at)
{
    to->values[at] = 1;
}

inline float vload_pixel(int at, IN from)
{
    return from[2 * at];
}

//> inlined 64: @128 @64
//= {read: a, at: [2*x]}
//= {write: b, at: [x]}
//= splits along x
kernel void inlined(IN a, OUT b)
{
    field own = {b};
    put(&own, X);
    b[X] = vload_pixel(X, a);
}

//> lanes 16: @61 @16
//= {read: a, at: [4*x]}
//= {write: b, at: [x]}
//= splits along x
kernel void lanes(IN a, OUT b)
{
    sincos(((global const float4 *)a)[X].x, b + X);
}

//> bias 16x32: @17x33
//= {update: m, at: [x+1, y+1], writes: [[x+1, 0]]}
//= splits along xy
kernel void bias(OUT m)
{
    m[(Y + 1) * 17 + X + 1] += 1;
    if (Y == 0)
        m[X + 1] += 1;
}
