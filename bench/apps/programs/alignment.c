/* Global alignment of two sequences: large transfers, and a wavefront of tiles over one table. */
#include "apps/app.h"

extern const char alignment_source[];
enum { SCORE_TILES };
enum { TILE = 16, GAP = 3 };

static size_t tiles; /* along a side */
static size_t pitch;
static int32_t *borders;
static int32_t *gains;

static size_t prepare(bool quick)
{
    tiles = quick ? 4 : 256;
    pitch = tiles * TILE + 1;
    borders = allocate(pitch * pitch, sizeof *borders);
    gains = allocate(pitch * pitch, sizeof *gains);
    for (size_t y = 0; y < pitch; y++) {
        for (size_t x = 0; x < pitch; x++) {
            borders[y * pitch + x] = x && y ? 0 : -GAP * (int32_t)(x + y);
            gains[y * pitch + x] = (int32_t)app_random_below(12) - 6;
        }
    }
    return pitch * pitch;
}

static void run(void *result)
{
    cw_size square = cw_size2(pitch, pitch);
    cw_data *scores = app_array_from("scores", CW_I32, square, borders);
    cw_data *likeness = app_array_from("likeness", CW_I32, square, gains);
    for (size_t diagonal = 0; diagonal < 2 * tiles - 1; diagonal++) {
        size_t first = diagonal < tiles ? 0 : diagonal - tiles + 1;
        size_t side = (diagonal - 2 * first + 1) * TILE;
        app_launch(SCORE_TILES, cw_size1(side), cw_size1(TILE),
                   CW_ARGS(cw_use(scores), cw_use(likeness), cw_i32((int32_t)diagonal),
                           cw_i32((int32_t)first), cw_i32(GAP), cw_i32((int32_t)pitch)));
    }
    app_read(scores, result);
}

static int32_t greater(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

static void reference(void *result)
{
    int32_t *scores = memcpy(result, borders, pitch * pitch * sizeof *scores);
    for (size_t at = pitch; at < pitch * pitch; at++) {
        if (at % pitch) {
            scores[at] = greater(scores[at - pitch - 1] + gains[at],
                                 greater(scores[at - pitch], scores[at - 1]) - GAP);
        }
    }
}

const app alignment_app = {
    .name = "alignment",
    .title = "Wavefront alignment, 4096 x 4096",
    .source = alignment_source,
    .kernels = {"score_tiles"},
    .result_type = CW_I32,
    .prepare = prepare,
    .run = run,
    .reference = reference,
};
