/* One step of an LU factorisation in tiles. The pivot tile starts at row and column `first`. */
#define TILE 16

/* One group of TILE work-items, each with a column of the pivot tile. */
kernel void factor_pivot(global float *m, int first, int n)
{
    local float tile[TILE][TILE];
    int x = get_local_id(0);
    for (int y = 0; y < TILE; y++) {
        tile[y][x] = m[(first + y) * n + first + x];
    }
    for (int k = 0; k < TILE - 1; k++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (x > k) {
            float scaled = tile[k][x] / tile[k][k];
            tile[k][x] = scaled;
            for (int y = k + 1; y < TILE; y++) {
                tile[y][x] -= tile[y][k] * scaled;
            }
        }
    }
    for (int y = 0; y < TILE; y++) {
        m[(first + y) * n + first + x] = tile[y][x];
    }
}

/* Groups of 2 TILE work-items. Half solve the columns of a tile to the right of the pivot, and half
 * the rows of a tile below it. */
kernel void solve_edges(global float *m, int first, int n)
{
    local float pivot[TILE][TILE];
    for (int at = get_local_id(0); at < TILE * TILE; at += 2 * TILE) {
        pivot[at / TILE][at % TILE] = m[(first + at / TILE) * n + first + at % TILE];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    bool is_column = get_local_id(0) < TILE;
    int line = first + TILE * (get_group_id(0) + 1) + get_local_id(0) % TILE;
    int start = is_column ? first * n + line : line * n + first;
    int stride = is_column ? n : 1;
    float values[TILE];
    for (int at = 0; at < TILE; at++) {
        values[at] = m[start + at * stride];
    }
    for (int at = 0; at < TILE; at++) {
        for (int k = 0; k < at; k++) {
            values[at] -= values[k] * (is_column ? pivot[at][k] : pivot[k][at]);
        }
        values[at] /= is_column ? pivot[at][at] : 1;
        m[start + at * stride] = values[at];
    }
}

/* Groups of TILE by TILE work-items, over the corner past the pivot. */
kernel void update_corner(global float *m, int first, int n)
{
    local float left[TILE][TILE];
    local float above[TILE][TILE];
    int column = get_local_id(0);
    int row = get_local_id(1);
    int x = first + TILE + get_global_id(0);
    int y = first + TILE + get_global_id(1);
    left[row][column] = m[y * n + first + column];
    above[row][column] = m[(first + row) * n + x];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0;
    for (int k = 0; k < TILE; k++) {
        sum += left[row][k] * above[k][column];
    }
    m[y * n + x] -= sum;
}
