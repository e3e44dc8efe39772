/* A diffusion filter: in each pass the host reads two sums, and passes on the variation. */
#include "apps/app.h"

extern const char diffusion_source[];
enum { SUM_ROWS, SUM_IMAGE, FIND_RATES, DIFFUSE };
enum { GROUP = 128, DIRECTIONS = 4 };

static size_t width;
static size_t height;
static unsigned passes;
static float *picture;

/* The ramp keeps the variation well above the rounding of its sums as the noise fades. */
static size_t prepare(bool quick)
{
    width = quick ? 64 : 512;
    height = quick ? 32 : 448;
    passes = quick ? 3 : 100;
    picture = app_random_floats(width * height, 0.5F, 1);
    for (size_t at = 0; at < width * height; at++) {
        picture[at] += 2 * (float)(at % width) / (float)width;
    }
    return width * height;
}

static float speckle_of(double sum, double squares)
{
    return (float)(squares * (double)(width * height) / (sum * sum) - 1);
}

static void run(void *result)
{
    cw_size size = cw_size2(width, height);
    cw_data *image = app_array_from("image", CW_F32, size, picture);
    cw_data *north = app_array("north", CW_F32, size);
    cw_data *south = app_array("south", CW_F32, size);
    cw_data *west = app_array("west", CW_F32, size);
    cw_data *east = app_array("east", CW_F32, size);
    cw_data *rates = app_array("rates", CW_F32, size);
    cw_data *rows = app_array("rows", CW_F32, cw_size2(2, height));
    cw_data *sum = app_array("sum", CW_F32, cw_size1(1));
    cw_data *squares = app_array("squares", CW_F32, cw_size1(1));
    cw_arg across = cw_i32((int32_t)width);
    cw_arg down = cw_i32((int32_t)height);
    for (unsigned pass = 0; pass < passes; pass++) {
        app_launch(SUM_ROWS, cw_size1(height * GROUP), cw_size1(GROUP),
                   CW_ARGS(cw_use(image), cw_use(rows), across));
        app_launch(SUM_IMAGE, cw_size1(GROUP), cw_size1(GROUP),
                   CW_ARGS(cw_use(rows), cw_use(sum), cw_use(squares), down));
        float sums[2];
        app_read(sum, &sums[0]);
        app_read(squares, &sums[1]);
        app_launch(FIND_RATES, size, cw_size2(32, 8),
                   CW_ARGS(cw_use(image), cw_use(north), cw_use(south), cw_use(west), cw_use(east),
                           cw_use(rates), cw_f32(speckle_of(sums[0], sums[1])), across, down));
        app_launch(DIFFUSE, size, cw_size2(32, 8),
                   CW_ARGS(cw_use(image), cw_use(north), cw_use(south), cw_use(west), cw_use(east),
                           cw_use(rates), across, down));
    }
    app_read(image, result);
}

/* A pixel at the edge stands in for the neighbour that it lacks. */
static size_t neighbour(size_t at, size_t direction)
{
    size_t x = at % width;
    size_t y = at / width;
    size_t around[DIRECTIONS] = {y > 0 ? at - width : at, y + 1 < height ? at + width : at,
                                 x > 0 ? at - 1 : at, x + 1 < width ? at + 1 : at};
    return around[direction];
}

static float rate_at(const float *image, size_t at, float speckle)
{
    float roughness = 0;
    for (size_t direction = 0; direction < DIRECTIONS; direction++) {
        float change = image[neighbour(at, direction)] / image[at] - 1;
        roughness += change * change;
    }
    return speckle / (speckle + roughness);
}

static void reference(void *result)
{
    size_t pixels = width * height;
    float *image = memcpy(result, picture, pixels * sizeof *image);
    for (unsigned pass = 0; pass < passes; pass++) {
        float *old = app_copy(image, pixels);
        double sum = 0;
        double squares = 0;
        for (size_t at = 0; at < pixels; at++) {
            sum += old[at];
            squares += old[at] * old[at];
        }
        for (size_t at = 0; at < pixels; at++) {
            for (size_t direction = 0; direction < DIRECTIONS; direction++) {
                size_t other = neighbour(at, direction);
                float rate = rate_at(old, other > at ? other : at, speckle_of(sum, squares));
                image[at] += 0.125F * rate * (old[other] - old[at]);
            }
        }
        free(old);
    }
}

const app diffusion_app = {
    .name = "diffusion",
    .title = "Diffusion filter, 512 x 448, two scalars read in each of 100 passes",
    .source = diffusion_source,
    .kernels = {"sum_rows", "sum_image", "find_rates", "diffuse"},
    .result_type = CW_F32,
    .prepare = prepare,
    .run = run,
    .reference = reference,
};
