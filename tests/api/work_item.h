/* What one work-item of a random task does. This is both C and OpenCL C: the devices run it under
 * the library, and the reference runs it one task and one work-item at a time.
 *
 * Every word written depends on every word that the work-item declared it would read. */
#ifndef TESTS_API_WORK_ITEM_H
#define TESTS_API_WORK_ITEM_H

#ifdef __OPENCL_VERSION__
#define GLOBAL global
#define ACCUMULATE(mode, at, value)                                                                \
    ((mode) == MODE_SUM   ? atomic_add(at, value)                                                  \
     : (mode) == MODE_MIN ? atomic_min(at, value)                                                  \
                          : atomic_max(at, value))
#else
#define GLOBAL
#define ACCUMULATE(mode, at, value) (*(at) = plan_reduce((cw_mode)(mode), *(at), value))
#endif

/* The numbers of cw_axis_kind and cw_mode. */
enum { AXIS_ITEM = 2, AXIS_GROUP };
enum { MODE_READ = 1, MODE_WRITE, MODE_UPDATE, MODE_SUM, MODE_MIN };

typedef struct axis_recipe {
    short kind;
    short follows;
    short offset;
    short count;
    short halo;
    short wraps;
} axis_recipe;

/* rusticl gets the size of a struct wrong if it has an array of arrays. */
typedef struct region_recipe {
    axis_recipe axes[3];
} region_recipe;

typedef struct access_recipe {
    region_recipe regions[3]; /* its own, then further reads */
    short region_count;
    short size[3];
    short channels;
    short mode;
    short is_twin;
    short is_image;
} access_recipe;

typedef struct recipe {
    access_recipe accesses[3];
    short access_count;
    short group[3];
} recipe;

/* The words that one work-item reaches through one region, some of them outside the data. */
typedef struct reach {
    int first[3];
    int count[3];
    int wraps[3];
    int size[3];
    int channels;
    int words;
} reach;

static inline unsigned mix_words(unsigned a, unsigned b)
{
    unsigned bits = (a ^ b * 0x9e3779b9U) * 0x85ebca6bU;
    return bits ^ bits >> 15;
}

static inline reach reach_of(const recipe *task, int position, int region, const int *id)
{
    const access_recipe *access = &task->accesses[position];
    reach found;
    found.channels = found.words = access->channels;
    for (int i = 0; i < 3; i++) {
        axis_recipe axis = access->regions[region].axes[i];
        int step = axis.kind >= AXIS_ITEM ? id[axis.follows] : 0;
        step /= axis.kind == AXIS_GROUP ? task->group[axis.follows] : 1;
        found.first[i] = step * axis.count + axis.offset - axis.halo;
        found.count[i] = access->size[i] ? axis.count + 2 * axis.halo : 0;
        found.wraps[i] = axis.wraps;
        found.size[i] = access->size[i];
        found.words *= found.count[i];
    }
    return found;
}

/* The place in the data of the reach's word `number`, or -1. `at` gets its element. */
static inline int place_of(const reach *of, int number, int *at)
{
    int place = number % of->channels;
    int pitch = of->channels;
    number /= of->channels;
    for (int i = 0; i < 3; i++) {
        at[i] = of->first[i] + number % of->count[i];
        number /= of->count[i];
        if (of->wraps[i]) {
            at[i] = (at[i] % of->size[i] + of->size[i]) % of->size[i];
        }
        if (at[i] < 0 || at[i] >= of->size[i]) {
            return -1;
        }
        place += at[i] * pitch;
        pitch *= of->size[i];
    }
    return place;
}

/* Of the work-items that reach the same words of an output, only the first writes them. */
static inline int writes(const recipe *task, int output, const int *id)
{
    const access_recipe *access = &task->accesses[output];
    int rest[3] = {id[0], id[1], id[2]};
    for (int i = 0; i < 3; i++) {
        axis_recipe axis = access->regions[0].axes[i];
        if (axis.kind >= AXIS_ITEM) {
            rest[axis.follows] %= axis.kind == AXIS_GROUP ? task->group[axis.follows] : 1;
        }
    }
    return access->mode >= MODE_SUM ||
           (access->mode != MODE_READ && !(rest[0] | rest[1] | rest[2]));
}

/* A twin reads what the next access writes, so only the writer of that may look at it. */
static inline unsigned digest_for(const recipe *task, int output, const int *id,
                                  GLOBAL unsigned **arrays)
{
    unsigned digest = (unsigned)(output + 3 * id[0] + 3000 * id[1] + 3000000 * id[2]);
    for (int position = 0; position < task->access_count; position++) {
        const access_recipe *access = &task->accesses[position];
        if (access->is_image || (access->is_twin && output != position + 1)) {
            continue;
        }
        for (int region = access->mode != MODE_READ; region < access->region_count; region++) {
            reach read = reach_of(task, position, region, id);
            for (int number = 0, at[3]; number < read.words; number++) {
                int place = place_of(&read, number, at);
                digest += place < 0 ? 0 : mix_words(arrays[position][place], (unsigned)number);
            }
        }
    }
    return digest;
}

/* `salt` includes the digest of an image, if one is read. */
static inline void work_item(const recipe *task, unsigned salt, const int *id,
                             GLOBAL unsigned **arrays)
{
    for (int output = 0; output < task->access_count; output++) {
        if (!writes(task, output, id)) {
            continue;
        }
        unsigned digest = salt + digest_for(task, output, id, arrays);
        int mode = task->accesses[output].mode;
        reach written = reach_of(task, output, 0, id);
        if (mode >= MODE_SUM && written.words) {
            unsigned value = mix_words(digest, 1);
            ACCUMULATE(mode, &arrays[output][value % (unsigned)written.words], value);
        }
        for (int number = 0, at[3]; mode < MODE_SUM && number < written.words; number++) {
            int place = place_of(&written, number, at);
            if (place >= 0) {
                unsigned old = mode == MODE_UPDATE ? arrays[output][place] : 0;
                arrays[output][place] = 3 * old + mix_words(digest, (unsigned)place);
            }
        }
    }
}

#endif
