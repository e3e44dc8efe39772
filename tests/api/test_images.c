/* The same data as a buffer and as an image; samplers; and what no image can do. */
#include "api/fixture.h"
#include "support/dice.h"

enum { WIDTH = 13, HEIGHT = 7, PIXELS = WIDTH * HEIGHT, MOST_BYTES = PIXELS * 16 };

typedef struct picture {
    cw_type type;
    size_t channels;
    unsigned char bytes[MOST_BYTES];
} picture;

static size_t pixel_bytes(const picture *p)
{
    return p->channels * cw_type_bytes(p->type);
}

/* No byte is 0x80 or near 0 or 0x7f, which keeps floats normal and signed values off their least.
 */
static picture draw_picture(cw_type type, size_t channels)
{
    picture p = {type, channels, {0}};
    dice source = {type + 16 * channels};
    for (size_t i = 0; i < MOST_BYTES; i++) {
        p.bytes[i] =
            (unsigned char)(roll_between(&source, 8, 0x70) + 0x80 * roll_below(&source, 2));
    }
    return p;
}

static void mirror(picture *p)
{
    picture original = *p;
    size_t bytes = pixel_bytes(p);
    for (size_t i = 0; i < PIXELS; i++) {
        memcpy(&p->bytes[i * bytes],
               &original.bytes[(i / WIDTH * WIDTH + WIDTH - 1 - i % WIDTH) * bytes], bytes);
    }
}

static cw_data *data_of(const fixture *f, const picture *p)
{
    return cw_data_create(
        f->runtime, cw_data_params(.name = "picture", .type = p->type, .channels = p->channels,
                                   .size = cw_size2(WIDTH, HEIGHT), .initial = p->bytes));
}

static void assert_picture(cw_data *data, const picture *expected)
{
    unsigned char bytes[MOST_BYTES];
    assert_ok(cw_data_read(data, cw_box_all(), bytes));
    if (memcmp(bytes, expected->bytes, PIXELS * pixel_bytes(expected)) != 0) {
        fail_msg("the picture of %zu channels of %s is wrong", expected->channels,
                 cw_type_name(expected->type));
    }
}

static void add_mirror(cw_graph *graph, cw_kernel *kernel, cw_data *in, cw_data *out,
                       bool as_integer, cw_devices devices)
{
    cw_arg args[2] = {cw_read(in, cw_at2(cw_all(), cw_item(CW_Y))), cw_write(out, cw_same())};
    args[0].as_integer = args[1].as_integer = as_integer;
    cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel, .range = cw_size2(WIDTH, HEIGHT),
                                              .local = cw_size2(1, 1),
                                              .split = devices.count ? CW_SPLIT_OFF : 3,
                                              .devices = devices, .args = cw_args_of(args, 2)));
}

TEST(every_type_and_channel_count_passes_through_images_unchanged)
{
    static const struct {
        const char *kernel;
        cw_type type;
        bool as_integer;
    } forms[] = {
        {"mirror_floats", CW_U8, false},   {"mirror_floats", CW_U16, false},
        {"mirror_floats", CW_I8, false},   {"mirror_floats", CW_I16, false},
        {"mirror_floats", CW_F32, false},  {"mirror_unsigned", CW_U8, true},
        {"mirror_unsigned", CW_U16, true}, {"mirror_unsigned", CW_U32, false},
        {"mirror_signed", CW_I8, true},    {"mirror_signed", CW_I16, true},
        {"mirror_signed", CW_I32, false},  {"mirror_floats", CW_F16, false},
    };
    const fixture *fixtures[] = {apart(), in_place()};
    for (size_t i = 0; i < 4 * COUNT_OF(forms); i++) {
        const fixture *f = fixtures[(i + i / 4) % 2];
        picture p = draw_picture(forms[i / 4].type, 1 + i % 4);
        cw_data *out = data_of(f, &p);
        cw_graph *graph = cw_graph_create(f->runtime);
        add_mirror(graph, kernel_named(f, forms[i / 4].kernel), data_of(f, &p), out,
                   forms[i / 4].as_integer, ANYWHERE);
        /* These formats are optional. */
        bool may_lack =
            p.type == CW_F16 || ((p.type == CW_I8 || p.type == CW_I16) && !forms[i / 4].as_integer);
        if (may_lack && cw_graph_status(graph) != CW_OK) {
            assert_outcome(cw_graph_status(graph), CW_ERROR_INVALID, cw_graph_error(graph),
                           "no image format", cw_type_name(p.type));
            continue;
        }
        assert_runs(graph);
        mirror(&p);
        assert_picture(out, &p);
    }
}

static void invert_rows(const fixture *f, cw_graph *graph, cw_data *data, picture *p, size_t rows,
                        cw_devices devices)
{
    uint32_t channels = (uint32_t)p->channels;
    cw_graph_add_kernel(
        graph,
        cw_task_params(.kernel = kernel_named(f, "invert_bytes"), .range = cw_size2(WIDTH, rows),
                       .local = cw_size2(1, 1), .devices = devices,
                       .args = CW_ARGS(cw_update(data, cw_same()), cw_u32(WIDTH * channels),
                                       cw_u32(channels))));
    for (size_t i = 0; i < rows * WIDTH * channels; i++) {
        p->bytes[i] ^= 255;
    }
}

/* Each bit of `devices` says where one of the steps runs. */
static void alternate(const fixture *f, size_t channels, size_t devices)
{
    cw_kernel *as_floats = kernel_named(f, "mirror_floats");
    cw_kernel *as_integers = kernel_named(f, "mirror_unsigned");
    picture p = draw_picture(CW_U8, channels);
    cw_data *u = data_of(f, &p);
    cw_data *v = data_of(f, &p);
    cw_graph *graph = cw_graph_create(f->runtime);
    for (size_t round = 1; round <= 2; round++) {
        add_mirror(graph, as_floats, u, v, false, ON_DEVICE(f, devices & 1));
        mirror(&p);
        invert_rows(f, graph, v, &p, 2 * round, ON_DEVICE(f, devices >> 1 & 1));
        add_mirror(graph, as_integers, v, u, true, ON_DEVICE(f, devices >> 2 & 1));
        mirror(&p);
        invert_rows(f, graph, u, &p, 3 * round, ON_DEVICE(f, devices & 1));
    }
    assert_runs(graph);
    assert_picture(u, &p);
}

TEST(data_stays_coherent_as_a_buffer_and_as_two_kinds_of_image)
{
    for (size_t channels = 1; channels <= 4; channels++) {
        for (size_t devices = 0; devices < 8; devices++) {
            alternate(apart(), channels, devices);
            alternate(in_place(), channels, devices);
        }
    }
}

TEST(volumes_are_read_and_written_as_images)
{
    enum { X = 3, Y = 4, Z = 5 };
    const fixture *f = apart();
    cw_data *out = new_words(f, "out", cw_size3(Z, Y, X));
    cw_region transposed = cw_at3(cw_item(CW_Z), cw_item(CW_Y), cw_item(CW_X));
    cw_graph *graph = cw_graph_create(f->runtime);
    cw_graph_add_kernel(
        graph,
        cw_task_params(.kernel = kernel_named(f, "transpose_volume"), .range = cw_size3(Z, Y, X),
                       .local = cw_size3(1, 1, 1), .split = 2,
                       .args = CW_ARGS(cw_read(new_ramp(f, "in", cw_size3(X, Y, Z)), transposed),
                                       cw_write(out, cw_same()))));
    assert_runs(graph);
    uint32_t words[X][Y][Z];
    assert_ok(cw_data_read(out, cw_box_all(), words));
    for (uint32_t i = 0; i < X * Y * Z; i++) {
        assert_int_equal(words[i % X][i / X % Y][i / X / Y], i);
    }
}

/* Samples a row of four RGB pixels whose red is 10, 20, 30, 40, on each device. */
static void assert_sample(cw_arg sampler, float x, float red)
{
    static const uint8_t row[4][3] = {{10, 1, 2}, {20, 1, 2}, {30, 1, 2}, {40, 1, 2}};
    const fixture *f = apart();
    const float place[2] = {x, 0.5F};
    cw_data *image =
        cw_data_create(f->runtime, cw_data_params(.type = CW_U8, .channels = 3,
                                                  .size = cw_size2(4, 1), .initial = row));
    cw_data *at = cw_data_create(f->runtime, cw_data_params(.type = CW_F32, .channels = 2,
                                                            .size = cw_size1(1), .initial = place));
    cw_data *out = cw_data_create(
        f->runtime, cw_data_params(.type = CW_F32, .channels = 4, .size = cw_size1(1)));
    for (size_t device = 0; device < 2; device++) {
        cw_graph *graph = cw_graph_create(f->runtime);
        cw_graph_add_kernel(
            graph,
            cw_task_params(.kernel = kernel_named(f, "sample"), .range = cw_size1(1),
                           .devices = ON_DEVICE(f, device),
                           .args = CW_ARGS(cw_use(image), sampler, cw_use(at), cw_use(out))));
        assert_runs(graph);
        float pixel[4];
        assert_ok(cw_data_read(out, cw_box_all(), pixel));
        /* rusticl rounds what it has filtered to 8 bits. */
        assert_float_equal(pixel[0] * 255, red, 0.51F);
        if (red > 0) {
            assert_float_equal(pixel[2] * 255, 2, 0.1F);
            assert_float_equal(pixel[3], 1, 0.001F);
        }
    }
}

TEST(samplers_filter_and_handle_edges_and_three_channels_read_as_opaque)
{
    assert_sample(cw_sampler(CW_FILTER_NEAREST, CW_EDGE_CLAMP, false), 1.75F, 20);
    assert_sample(cw_sampler(CW_FILTER_LINEAR, CW_EDGE_CLAMP, false), 1.75F, 22.5F);
    assert_sample(cw_sampler(CW_FILTER_NEAREST, CW_EDGE_CLAMP, false), 9.5F, 40);
    assert_sample(cw_sampler(CW_FILTER_NEAREST, CW_EDGE_ZERO, false), 9.5F, 0);
    assert_sample(cw_sampler(CW_FILTER_NEAREST, CW_EDGE_CLAMP, true), 0.6F, 30);
    assert_sample(cw_sampler(CW_FILTER_NEAREST, CW_EDGE_REPEAT, true), 1.3F, 20);
    assert_sample(cw_sampler(CW_FILTER_NEAREST, CW_EDGE_MIRROR, true), 1.3F, 30);
}

static void assert_image_refused(cw_arg in, cw_arg out, const char *reason)
{
    const fixture *f = apart();
    cw_graph *graph = cw_graph_create(f->runtime);
    cw_graph_add_kernel(graph, cw_task_params(.kernel = kernel_named(f, "mirror_floats"),
                                              .range = cw_size2(1, 1), .args = CW_ARGS(in, out)));
    assert_outcome(cw_graph_run(graph), CW_ERROR_INVALID, cw_graph_error(graph), "mirror_floats",
                   "argument", reason);
}

static cw_data *shaped(cw_type type, cw_size size)
{
    return cw_data_create(apart()->runtime, cw_data_params(.type = type, .size = size));
}

TEST(what_no_image_can_do_is_refused_in_plain_words)
{
    cw_data *good = shaped(CW_F32, cw_size2(4, 4));
    cw_arg in = cw_use(shaped(CW_F32, cw_size2(4, 4)));
    cw_arg out = cw_write(good, cw_whole());
    assert_image_refused(cw_use(shaped(CW_F32, cw_size1(4))), out, "2 dimensions");
    assert_image_refused(cw_use(shaped(CW_F32, cw_size3(4, 4, 4))), out, "2 dimensions");
    assert_image_refused(cw_use(shaped(CW_F64, cw_size2(4, 4))), out, "no image holds f64");
    assert_image_refused(cw_use(shaped(CW_F32, cw_size2(1 << 24, 1))), out, "exceeds the limit");
    assert_image_refused(cw_use(shaped(CW_F32, cw_size2(4, 0))), out, "empty");
    assert_image_refused(cw_as_integer(in), out, "integers");
    assert_image_refused(cw_use(good), out, "write to other data");
    assert_image_refused(cw_update(in.data, cw_whole()), out, "only read");
    assert_image_refused(in, cw_read(good, cw_whole()), "only write");
    assert_image_refused(in, cw_reduce(good, CW_REDUCE_SUM), "reduced");
    assert_image_refused(in, cw_sampler(CW_FILTER_LINEAR, CW_EDGE_CLAMP, false), "a sampler");
}
