/* Shares a host's devices out among the ranks that run on it. */
#include "batch/share.h"

#include "batch/ranks.h"
#include "support/digest.h"
#include "support/terminal.h"

#include <clweave/clweave.h>

#include <stdlib.h>

/* One device, as a list would name it alone. */
typedef struct candidate {
    phrase entry;
    cw_device_kind kind;
} candidate;

typedef struct candidates {
    candidate *items;
    size_t count;
} candidates;

/* Ranks that a launcher has already given different GPUs have nothing to share with each other. */
static uint64_t view_of(const char *devices)
{
    static const char *const masks[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                        "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"};
    uint64_t view = digest_text(DIGEST_START, devices);
    for (size_t i = 0; i < COUNT_OF(masks); i++) {
        const char *mask = getenv(masks[i]);
        view = digest_text(view, mask ? mask : "");
    }
    return view;
}

/* The library says what one entry of the list stands for. */
static bool add_candidates(const char *entry, candidates *found)
{
    cw_runtime *runtime = cw_runtime_create(cw_runtime_params(.devices = entry, .cache = ""));
    bool is_valid = *entry && cw_runtime_status(runtime) == CW_OK;
    const char *cut = strchrnul(entry, '/');
    int length = (int)strspn(cut, "/0123456789:");
    size_t part = 0;
    for (size_t i = 0; is_valid && i < cw_runtime_device_count(runtime); i++) {
        const cw_device_info *info = cw_device_describe(cw_runtime_device(runtime, i));
        bool continues =
            i && cw_device_describe(cw_runtime_device(runtime, i - 1))->index == info->index;
        part = continues ? part + 1 : 0;
        found->items = grow(found->items, found->count, sizeof *found->items);
        found->items[found->count++] = (candidate){
            *cut && !strchr(cut, ':') ? phrase_of("%zu%.*s:%zu", info->index, length, cut, part)
                                      : phrase_of("%zu%s", info->index, cut),
            info->kind,
        };
    }
    cw_runtime_destroy(runtime);
    return is_valid;
}

/* Each kind is dealt by itself, so that every rank has a GPU if there is any. Devices go to the
 * ranks in turn or, if there are fewer of them, ranks to the devices. */
static char *take_share(const candidates *found, size_t place, size_t ranks)
{
    size_t counts[CW_DEVICE_OTHER + 1] = {0};
    size_t seen[CW_DEVICE_OTHER + 1] = {0};
    for (size_t i = 0; i < found->count; i++) {
        counts[found->items[i].kind]++;
    }
    char *list = NULL;
    for (size_t i = 0; i < found->count; i++) {
        const candidate *each = &found->items[i];
        size_t turns = larger(smaller(counts[each->kind], ranks), 1);
        if (seen[each->kind]++ % turns == place % turns) {
            char *longer =
                text_format("%s%s%s", list ? list : "", list ? "," : "", each->entry.text);
            free(list);
            list = longer;
        }
    }
    return list;
}

char *share_devices(const char *devices)
{
    if (ranks_count() == 1) {
        return NULL;
    }
    size_t place = 0;
    size_t ranks = 1;
    ranks_among_neighbours(view_of(devices), &place, &ranks);

    /* A list that is wrong is left for the real runtime to report. */
    candidates found = {0};
    char *entries = allocated(strdup(devices));
    bool is_valid = ranks > 1;
    for (char *rest = entries; is_valid && rest;) {
        is_valid = add_candidates(strsep(&rest, ","), &found);
    }
    char *list = is_valid ? take_share(&found, place, ranks) : NULL;
    free(entries);
    free(found.items);
    return list;
}
