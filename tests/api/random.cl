/* The kernels of random graphs: one for each shape in support/plan_draw.c. */
#include "work_item.h"

#define IDS {get_global_id(0), get_global_id(1), get_global_id(2)}

void work_on(const recipe *task, uint salt, global const uint *a, global const uint *b,
             global const uint *c)
{
    int id[3] = IDS;
    global uint *arrays[3] = {(global uint *)a, (global uint *)b, (global uint *)c};
    work_item(task, salt, id, arrays);
}

kernel void produce(global uint *out, uint salt, recipe task)
{
    work_on(&task, salt, out, 0, 0);
}

kernel void map(global const uint *in, global uint *out, uint salt, recipe task)
{
    work_on(&task, salt, in, out, 0);
}

uint digest_of(const recipe *task, int position, int region, const int *id, global const uint *array)
{
    uint digest = 0;
    for (; region < task->accesses[position].region_count; region++) {
        reach read = reach_of(task, position, region, id);
        for (int number = 0, at[3]; number < read.words; number++) {
            int place = place_of(&read, number, at);
            digest += place < 0 ? 0 : mix_words(array[place], number);
        }
    }
    return digest;
}

/* The same as map, whose array of pointers keeps it from being packed. */
kernel void packable_map(global const uint *in, global uint *out, uint salt, recipe task)
{
    int id[3] = IDS;
    if (!writes(&task, 1, id)) {
        return;
    }
    uint digest = salt + 1 + 3 * id[0] + 3000 * id[1] + 3000000 * id[2] +
                  digest_of(&task, 0, 0, id, in) + digest_of(&task, 1, 1, id, out);
    int mode = task.accesses[1].mode;
    reach written = reach_of(&task, 1, 0, id);
    if (mode >= MODE_SUM && written.words) {
        uint value = mix_words(digest, 1);
        global uint *at = out + value % written.words;
        mode == MODE_SUM   ? atomic_add(at, value)
        : mode == MODE_MIN ? atomic_min(at, value)
                           : atomic_max(at, value);
    }
    for (int number = 0, at[3]; mode < MODE_SUM && number < written.words; number++) {
        int place = place_of(&written, number, at);
        if (place >= 0) {
            out[place] = (mode == MODE_UPDATE ? 3 * out[place] : 0) + mix_words(digest, place);
        }
    }
}

kernel void zip(global const uint *a, global const uint *b, global uint *out, uint salt,
                recipe task)
{
    work_on(&task, salt, a, b, out);
}

kernel void fork(global const uint *in, global uint *a, global uint *b, uint salt, recipe task)
{
    work_on(&task, salt, in, a, b);
}

#define FROM_IMAGE(name, type, coordinates)                                                        \
    kernel void name(read_only type in, global uint *out, uint salt, recipe task)                  \
    {                                                                                              \
        int id[3] = IDS;                                                                           \
        reach read = reach_of(&task, 0, 0, id);                                                    \
        for (int number = 0, at[3]; writes(&task, 1, id) && number < read.words; number++) {       \
            if (place_of(&read, number, at) >= 0) {                                                \
                uint pixel[4];                                                                     \
                vstore4(read_imageui(in, coordinates), 0, pixel);                                  \
                salt += mix_words(pixel[number % read.channels], number);                          \
            }                                                                                      \
        }                                                                                          \
        work_on(&task, salt, 0, out, 0);                                                           \
    }
FROM_IMAGE(from_image2d, image2d_t, (int2)(at[0], at[1]))
FROM_IMAGE(from_image3d, image3d_t, (int4)(at[0], at[1], at[2], 0))

kernel void to_image2d(global const uint *in, write_only image2d_t out, uint salt, recipe task)
{
    int id[3] = IDS;
    global uint *arrays[3] = {(global uint *)in, 0, 0};
    if (!writes(&task, 1, id)) {
        return;
    }
    uint digest = salt + digest_for(&task, 1, id, arrays);
    reach written = reach_of(&task, 1, 0, id);
    for (int number = 0, at[3]; number < written.words; number += written.channels) {
        int place = place_of(&written, number, at);
        if (place >= 0) {
            write_imageui(out, (int2)(at[0], at[1]),
                          (uint4)(mix_words(digest, place), mix_words(digest, place + 1),
                                  mix_words(digest, place + 2), mix_words(digest, place + 3)));
        }
    }
}
