/* k-means: the device finds each point's nearest centre, and the host moves the centres. */
#include "apps/app.h"

#include <math.h>

extern const char kmeans_source[];
enum { ASSIGN };
enum { FEATURES = 16, CLUSTERS = 8 };

static size_t count;
static unsigned rounds;
static float *coordinates;
static float means[CLUSTERS][FEATURES];

static size_t prepare(bool quick)
{
    count = quick ? 2048 : 1 << 18;
    rounds = quick ? 3 : 8;
    coordinates = app_random_floats(count * FEATURES, 0, 1);
    return count;
}

static void move_centres(const uint32_t *nearest)
{
    float sums[CLUSTERS][FEATURES] = {0};
    unsigned members[CLUSTERS] = {0};
    for (size_t point = 0; point < count; point++) {
        uint32_t cluster = nearest[point] % CLUSTERS;
        members[cluster]++;
        for (size_t at = 0; at < FEATURES; at++) {
            sums[cluster][at] += coordinates[point * FEATURES + at];
        }
    }
    for (size_t cluster = 0; cluster < CLUSTERS; cluster++) {
        for (size_t at = 0; members[cluster] && at < FEATURES; at++) {
            means[cluster][at] = sums[cluster][at] / (float)members[cluster];
        }
    }
}

static void run(void *result)
{
    cw_data *points = app_array_from("points", CW_F32, cw_size2(FEATURES, count), coordinates);
    cw_data *centres = app_array("centres", CW_F32, cw_size2(FEATURES, CLUSTERS));
    cw_data *nearest = app_array("nearest", CW_I32, cw_size1(count));
    memcpy(means, coordinates, sizeof means);
    for (unsigned round = 0; round < rounds; round++) {
        app_write(centres, means);
        app_launch(ASSIGN, cw_size1(count), cw_size1(256),
                   CW_ARGS(cw_use(points), cw_use(centres), cw_use(nearest), cw_i32(CLUSTERS),
                           cw_i32(FEATURES)));
        app_read(nearest, result);
        move_centres(result);
    }
}

static uint32_t nearest_centre(const float *point)
{
    uint32_t best = 0;
    float least = INFINITY;
    for (uint32_t cluster = 0; cluster < CLUSTERS; cluster++) {
        float distance = 0;
        for (size_t at = 0; at < FEATURES; at++) {
            distance += (point[at] - means[cluster][at]) * (point[at] - means[cluster][at]);
        }
        best = distance < least ? cluster : best;
        least = fminf(distance, least);
    }
    return best;
}

static void reference(void *result)
{
    uint32_t *nearest = result;
    memcpy(means, coordinates, sizeof means);
    for (unsigned round = 0; round < rounds; round++) {
        for (size_t point = 0; point < count; point++) {
            nearest[point] = nearest_centre(coordinates + point * FEATURES);
        }
        move_centres(nearest);
    }
}

const app kmeans_app = {
    .name = "kmeans",
    .title = "k-means of 262,144 points, 8 rounds with a host step",
    .source = kmeans_source,
    .kernels = {"assign"},
    .result_type = CW_I32,
    .prepare = prepare,
    .run = run,
    .reference = reference,
};
