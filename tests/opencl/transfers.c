/* Copies and fills of random boxes, by every route, against the same on the host. */
#include "opencl/rig.h"
#include "support/dice.h"

#include <math.h>

static const char source[] =
    "kernel void look(read_only image2d_t in, sampler_t s, global float4 *out) {\n"
    "    int x = get_global_id(0); out[x] = read_imagef(in, s, (float2)(x + 0.5f, 0.5f)); }\n";

/* A buffer, and what it should hold. */
typedef struct store {
    cwi_buffer *buffer;
    unsigned char *model;
} store;

static unsigned char *noise(dice *luck, size_t bytes)
{
    unsigned char *memory = test_malloc(bytes);
    for (size_t done = 0; done < bytes; done += sizeof(uint64_t)) {
        uint64_t word = roll(luck);
        memcpy(memory + done, &word, CWI_MIN(sizeof word, bytes - done));
    }
    return memory;
}

/* A place for the box, with pitches of its own, between `from` and `to` bytes into the buffer. */
static cwi_place draw_place(dice *luck, const cwi_transfer *box, cwi_buffer *buffer, size_t from,
                            size_t to)
{
    size_t row = (box->extent[0] + roll_below(luck, 2) * roll_below(luck, 4)) * box->element_bytes;
    size_t slice = row * (box->extent[1] + roll_below(luck, 2));
    size_t reach = (box->extent[2] - 1) * slice + (box->extent[1] - 1) * row +
                   box->extent[0] * box->element_bytes;
    assert_true(reach <= to - from);
    size_t room = to - from - reach;
    /* Often the buffer ends with the box, short of a whole pitch. */
    size_t offset = roll_below(luck, 3) ? roll_below(luck, room + 1) : room;
    return (cwi_place){buffer, from + offset, row, slice, {0}};
}

static cwi_transfer draw_box(dice *luck, size_t most_bytes)
{
    static const size_t element_sizes[] = {1, 2, 3, 4, 8, 12, 16, 100, 128, 256};
    for (;;) {
        cwi_transfer box = {.element_bytes = element_sizes[roll_below(luck, 10)]};
        size_t bytes = box.element_bytes;
        for (size_t axis = 0; axis < 3; axis++) {
            size_t most = (size_t)1 << roll_below(luck, axis ? 8 : 22);
            box.extent[axis] = 1 + roll_below(luck, most);
            bytes *= box.extent[axis] + (axis == 0 ? 3 : axis == 1);
        }
        if (bytes <= most_bytes) {
            return box;
        }
    }
}

static void model_transfer(const cwi_transfer *box, unsigned char *to, const unsigned char *from)
{
    for (size_t z = 0; z < box->extent[2]; z++) {
        for (size_t y = 0; y < box->extent[1]; y++) {
            size_t target = box->to.offset + y * box->to.row_pitch + z * box->to.slice_pitch;
            size_t origin = box->from.offset + y * box->from.row_pitch + z * box->from.slice_pitch;
            size_t row = box->extent[0] * box->element_bytes;
            size_t step = box->pattern ? box->element_bytes : row;
            for (size_t x = 0; x < row; x += step) {
                memcpy(to + target + x, box->pattern ? from : from + origin, step);
            }
        }
    }
}

/* The stores are two on the device, then an owned one and a borrowed one. */
static void transfer_once(rig *own, dice *luck, store stores[4], size_t bytes)
{
    cwi_transfer box = draw_box(luck, bytes / 2);
    size_t to = roll_below(luck, 4);
    size_t from = roll_below(luck, to < 2 ? 5 : 2);
    unsigned char *pattern = noise(luck, box.element_bytes);
    box.to = draw_place(luck, &box, stores[to].buffer, to == from ? bytes / 2 : 0, bytes);
    if (from == 4) {
        if (roll_below(luck, 3) == 0) {
            memset(pattern, pattern[0], box.element_bytes);
        }
        box.pattern = pattern;
        rig_add(own, CWI_FILL, 0)->transfer = box;
    } else {
        box.from = draw_place(luck, &box, stores[from].buffer, 0, to == from ? bytes / 2 : bytes);
        rig_copy(own, &box);
    }
    rig_run(own);
    model_transfer(&box, stores[to].model, from == 4 ? pattern : stores[from].model);
    test_free(pattern);
}

static void transfer_at_random(rig *own, uint64_t seed, size_t bytes, size_t count)
{
    dice luck = {seed};
    unsigned char *borrowed = test_malloc(bytes);
    unsigned char *seen = test_malloc(bytes);
    store stores[4] = {{rig_device_buffer(own, bytes), NULL},
                       {rig_device_buffer(own, bytes), NULL},
                       {rig_owned(own, bytes), NULL},
                       {rig_borrowed(own, borrowed, bytes), NULL}};
    for (size_t i = 0; i < 4; i++) {
        stores[i].model = noise(&luck, bytes);
        if (i < 2) {
            rig_write(own, stores[i].buffer, stores[i].model);
        } else {
            memcpy(stores[i].buffer->host, stores[i].model, bytes);
        }
    }
    for (size_t done = 1; done <= count; done++) {
        transfer_once(own, &luck, stores, bytes);
        for (size_t i = 0; i < 4 && done % 10 == 0; i++) {
            if (i < 2) {
                rig_read(own, stores[i].buffer, seen);
            }
            assert_true(memcmp(i < 2 ? seen : stores[i].buffer->host, stores[i].model, bytes) == 0);
        }
    }
    for (size_t i = 0; i < 4; i++) {
        test_free(stores[i].model);
    }
    test_free(seen);
    test_free(borrowed);
}

static void small_boxes_arrive_by_every_route(void **state)
{
    transfer_at_random(*state, 1, 20011, 600);
}

static void boxes_larger_than_a_chunk_arrive_by_every_route(void **state)
{
    transfer_at_random(*state, 2, 7000003, 80);
}

/* Small copies of unpinned memory pass through a ring, and touch the host out of the driver's
 * order. Each hop here reads what the last one wrote, and there are more than the ring holds. */
static void a_relay_through_borrowed_memory_keeps_its_order(void **state)
{
    enum { BYTES = 100000, HOPS = 50 };
    rig *own = *state;
    unsigned char *host = noise(&(dice){3}, (size_t)BYTES * (HOPS + 1));
    unsigned char *copies = test_malloc((size_t)BYTES * HOPS);
    cwi_buffer *borrowed = rig_borrowed(own, host, (size_t)BYTES * (HOPS + 1));
    cwi_buffer *device = rig_device_buffer(own, BYTES);
    const cwi_command *download = NULL;
    for (size_t hop = 0; hop < HOPS; hop++) {
        cwi_command *upload = rig_copy_bytes(own, device, borrowed, BYTES);
        upload->transfer.from.offset = hop * BYTES;
        rig_order(download ? download : upload, upload);
        cwi_command *next = rig_copy_bytes(own, borrowed, device, BYTES);
        next->transfer.to.offset = (hop + 1) * BYTES;
        rig_order(upload, next);
        download = next;
    }
    for (size_t hop = 0; hop < HOPS; hop++) {
        rig_copy_bytes(own, rig_borrowed(own, copies + hop * BYTES, BYTES), device, BYTES);
    }
    rig_run(own);
    for (size_t hop = 0; hop < HOPS; hop++) {
        assert_memory_equal(host + (hop + 1) * BYTES, host, BYTES);
        assert_memory_equal(copies + hop * BYTES, host, BYTES);
    }
    test_free(copies);
    test_free(host);
}

static cwi_transfer image_box(const cwi_image_form *form, size_t margin, cwi_buffer *from,
                              cwi_buffer *to)
{
    size_t element = cw_type_bytes((cw_type)form->type) * form->channels;
    size_t row = element * form->size[0];
    size_t depth = form->rank == 3 ? margin : 0;
    cwi_place place = {from,
                       margin * (element + row) + depth * row * form->size[1],
                       row,
                       row * form->size[1],
                       {margin, margin, depth}};
    cwi_transfer box = {
        .from = place,
        .to = place,
        .extent = {form->size[0] - margin, form->size[1] - margin, form->size[2] - depth},
        .element_bytes = element};
    box.to.buffer = to;
    return box;
}

/* Uploads a whole image and then a box of other contents, and reads all of it back. */
static void assert_image_keeps_its_contents(rig *own, cwi_image_form form)
{
    size_t bytes = form.size[0] * form.size[1] * form.size[2] * form.channels *
                   cw_type_bytes((cw_type)form.type);
    dice luck = {bytes};
    unsigned char *model = noise(&luck, bytes);
    unsigned char *patch = noise(&luck, bytes);
    cwi_buffer *image = rig_image(own, form);
    cwi_transfer box = image_box(&form, 0, rig_borrowed(own, model, bytes), image);
    rig_copy(own, &box);
    rig_run(own);
    box = image_box(&form, 1, rig_borrowed(own, patch, bytes), image);
    rig_copy(own, &box);
    rig_run(own);
    model_transfer(&box, model, patch);
    if (image->image.stored_channels == form.channels) {
        cwi_buffer *between = rig_device_buffer(own, bytes);
        cwi_buffer *second = rig_image(own, form);
        box = image_box(&form, 0, image, between);
        rig_copy(own, &box);
        box = image_box(&form, 0, between, image = second);
        rig_copy(own, &box);
        rig_run(own);
    }
    cwi_buffer *back = rig_owned(own, bytes);
    box = image_box(&form, 0, image, back);
    rig_copy(own, &box);
    rig_run(own);
    assert_true(memcmp(back->host, model, bytes) == 0);
    test_free(patch);
    test_free(model);
}

static void images_of_every_format_keep_their_contents(void **state)
{
    /* Signed bytes come second, as integers: NVIDIA has no normalised format for them. */
    const cw_type types[] = {CW_U8, CW_I8, CW_I16, CW_U16, CW_I32, CW_U32, CW_F32};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        for (uint8_t channels = 1; channels <= 4; channels++) {
            uint8_t rank = (uint8_t)(2 + (i + channels) % 2);
            if (!((rig *)*state)->device->image_channels[types[i]][i % 2][channels - 1]) {
                print_message("the device has no images of %s\n", cw_type_name(types[i]));
                break;
            }
            assert_image_keeps_its_contents(
                *state,
                (cwi_image_form){
                    rank, (uint8_t)types[i], channels, 0, i % 2, {13, 7, rank == 3 ? 5 : 1}});
        }
    }
    assert_image_keeps_its_contents(*state, (cwi_image_form){2, CW_U8, 3, 0, 0, {1021, 701, 1}});
    assert_image_keeps_its_contents(*state, (cwi_image_form){3, CW_F32, 4, 0, 0, {67, 59, 41}});
}

static void a_kernel_samples_three_channels_as_opaque(void **state)
{
    rig *own = *state;
    uint8_t pixels[2][3] = {{255, 0, 51}, {0, 102, 255}};
    const float expected[3][4] = {{1, 0, 0.2F, 1}, {0, 0.4F, 1, 1}, {0, 0.4F, 1, 1}};
    float seen[2][3][4] = {{{0}}};
    cwi_buffer *image = rig_image(own, (cwi_image_form){2, CW_U8, 3, 0, false, {2, 1, 1}});
    cwi_buffer *host = rig_borrowed(own, pixels, sizeof pixels);
    cwi_buffer *out = rig_device_buffer(own, sizeof seen[0]);
    cwi_transfer box = image_box(&image->image, 0, host, image);
    rig_copy(own, &box);
    rig_run(own);
    const cwi_sampler sampler = {CW_FILTER_NEAREST, CW_EDGE_CLAMP, false};
    cwi_launch_arg args[] = {
        rig_data(image, 0), {.kind = CW_ARG_SAMPLER, .value = &sampler}, rig_data(out, 0)};
    const cwi_command *command = rig_launch(own, 0, rig_kernel(own, "look"), 3, args);
    rig_run(own);
    rig_read(own, out, seen[0]);

    cwi_error error = {0};
    host->image = image->image;
    args[0].buffer = host;
    args[2].buffer = rig_borrowed(own, seen[1], sizeof seen[1]);
    own->backend->functions->launch_isolated(own->backend, 0, &command->launch, &error);
    assert_string_equal(cwi_error_text(&error), "");
    for (size_t i = 0; i < 24; i++) {
        assert_true(fabsf(seen[i / 12][i / 4 % 3][i % 4] - expected[i / 4 % 3][i % 4]) < 1e-6F);
    }
}

static int open_like_a_gpu(void **state)
{
    *state = rig_open(false, source, NULL);
    return 0;
}

static int open_in_place(void **state)
{
    *state = rig_open(true, source, NULL);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_boxes_arrive_by_every_route),
        cmocka_unit_test(boxes_larger_than_a_chunk_arrive_by_every_route),
        cmocka_unit_test(a_relay_through_borrowed_memory_keeps_its_order),
        cmocka_unit_test(images_of_every_format_keep_their_contents),
        cmocka_unit_test(a_kernel_samples_three_channels_as_opaque),
    };
    return cmocka_run_group_tests(tests, open_like_a_gpu, rig_teardown) +
           cmocka_run_group_tests(tests, open_in_place, rig_teardown);
}
