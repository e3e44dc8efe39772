/* Scores one anti-diagonal of tiles of a global alignment, with a group of TILE work-items for each.
 * Both tables are `pitch` square; their first row and column are the border. Group 0 has the tile
 * in column `first`, and a tile's column and row add up to `diagonal`. */
#define TILE 16

kernel void score_tiles(global int *scores, global const int *likeness, int diagonal, int first,
                        int gap, int pitch)
{
    local int tile[TILE + 1][TILE + 1];
    local int gains[TILE][TILE];
    int column = first + get_group_id(0);
    int corner = ((diagonal - column) * pitch + column) * TILE;
    int x = get_local_id(0) + 1;
    if (x == 1) {
        tile[0][0] = scores[corner];
    }
    tile[0][x] = scores[corner + x];
    tile[x][0] = scores[corner + x * pitch];
    for (int y = 1; y <= TILE; y++) {
        gains[y - 1][x - 1] = likeness[corner + y * pitch + x];
    }
    for (int sum = 2; sum <= 2 * TILE; sum++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int y = sum - x;
        if (y >= 1 && y <= TILE) {
            tile[y][x] = max(tile[y - 1][x - 1] + gains[y - 1][x - 1],
                             max(tile[y - 1][x], tile[y][x - 1]) - gap);
        }
    }
    for (int y = 1; y <= TILE; y++) {
        scores[corner + y * pitch + x] = tile[y][x];
    }
}
