/* Data that lies in files: the user's, and those that owned data spills to. */
#include "api/fixture.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ITEMS = 1 << 20, BYTES = ITEMS * sizeof(uint32_t), HOST_LIMIT = BYTES / 2, HEADER = 13 };

typedef struct rig {
    fixture f;
    char folder[64];
    char in[80];
    char out[80];
} rig;

/* `in` holds a ramp after its header. CPU devices take a GPU's paths if `is_apart`. */
static void open_rig(rig *own, bool is_apart)
{
    strcpy(own->folder, "/tmp/clweave-files-XXXXXX");
    assert_non_null(mkdtemp(own->folder));
    (void)snprintf(own->in, sizeof own->in, "%s/in", own->folder);
    (void)snprintf(own->out, sizeof own->out, "%s/out", own->folder);
    FILE *file = fopen(own->in, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite("a header here", 1, HEADER, file), HEADER);
    for (uint32_t i = 0; i < ITEMS; i++) {
        assert_int_equal(fwrite(&i, sizeof i, 1, file), 1);
    }
    assert_int_equal(fclose(file), 0);
    own->f =
        open_fixture(cw_runtime_params(.host_limit = HOST_LIMIT, .spill = own->folder,
                                       .memory_limit = HOST_LIMIT / 8, .no_zero_copy = is_apart));
}

/* The folder can go only if no spill file is left in it. */
static void close_rig(rig *own)
{
    assert_ok(cw_runtime_destroy(own->f.runtime));
    unlink(own->in);
    unlink(own->out);
    assert_int_equal(rmdir(own->folder), 0);
}

static cw_data *open_words(const rig *own, const char *path, size_t offset, bool read_only)
{
    return cw_data_create(own->f.runtime,
                          cw_data_params(.name = "words", .type = CW_U32, .size = cw_size1(ITEMS),
                                         .file = path, .file_offset = offset,
                                         .read_only = read_only));
}

static cw_graph *advance_once(const rig *own, cw_data *in, cw_data *out)
{
    cw_graph *graph = cw_graph_create(own->f.runtime);
    add_advance(&own->f, graph, in, out, ANYWHERE);
    return graph;
}

static void assert_file_advanced(const char *path, size_t offset, size_t steps)
{
    static uint32_t words[ITEMS + 1];
    int descriptor = open(path, O_RDONLY);
    assert_int_equal(pread(descriptor, words, sizeof words, (off_t)offset), BYTES);
    close(descriptor);
    for (uint32_t i = 0; i < ITEMS; i++) {
        assert_int_equal(words[i], advanced(i, steps));
    }
}

/* Of the pages that the process has mapped from the rig's folder. */
static size_t resident_kibibytes(const rig *own)
{
    FILE *maps = fopen("/proc/self/smaps", "r");
    assert_non_null(maps);
    size_t total = 0;
    size_t found = 0;
    bool counts = false;
    for (char line[512]; fgets(line, sizeof line, maps);) {
        counts |= strstr(line, own->folder) != NULL;
        if (counts && strncmp(line, "Rss:", 4) == 0) {
            total += strtoul(line + 4, NULL, 10);
            found++;
            counts = false;
        }
    }
    (void)fclose(maps);
    assert_true(found > 0);
    return total;
}

/* Returns the limit as it was. SIGXFSZ keeps its default, and so would end the test. */
static rlim_t limit_files(rlim_t bytes)
{
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    rlim_t before = limit.rlim_cur;
    limit.rlim_cur = bytes;
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    return before;
}

TEST(a_file_goes_through_a_kernel_once_and_none_of_it_stays_in_memory)
{
    for (int is_apart = 0; is_apart < 2; is_apart++) {
        rig own;
        open_rig(&own, is_apart);
        cw_graph *graph = advance_once(&own, open_words(&own, own.in, HEADER, true),
                                       open_words(&own, own.out, 0, false));
        assert_runs(graph);
        assert_file_advanced(own.out, 0, 1);
        assert_int_equal(totals_of(own.f.runtime).bytes_in, BYTES);
        assert_int_equal(totals_of(own.f.runtime).bytes_out, BYTES);
        assert_in_range(stats_of(own.f.runtime, 0).peak_bytes, 0, HOST_LIMIT / 8);
        assert_int_equal(resident_kibibytes(&own), 0);
        close_rig(&own);
    }
}

TEST(a_file_is_updated_in_place_and_keeps_its_header)
{
    rig own;
    open_rig(&own, false);
    cw_data *words = open_words(&own, own.in, HEADER, false);
    cw_graph *graph = advance_once(&own, words, words);
    assert_runs(graph);
    assert_runs(graph);
    assert_file_advanced(own.in, HEADER, 2);
    char header[HEADER + 1] = "";
    int descriptor = open(own.in, O_RDONLY);
    assert_int_equal(read(descriptor, header, HEADER), HEADER);
    close(descriptor);
    assert_string_equal(header, "a header here");
    close_rig(&own);
}

static int add_up(cw_call *call, void *user)
{
    const uint32_t *words = cw_call_view(call, 0).pointer;
    for (size_t i = 0; i < ITEMS; i++) {
        *(uint32_t *)user += words[i];
    }
    return 0;
}

TEST(owned_data_spills_and_is_read_written_mapped_and_given_to_functions)
{
    for (int is_apart = 0; is_apart < 2; is_apart++) {
        rig own;
        open_rig(&own, is_apart);
        cw_data *u = new_ramp(&own.f, "u", cw_size1(ITEMS));
        cw_data *v = new_words(&own.f, "v", cw_size1(ITEMS));
        cw_graph *graph = advance_once(&own, u, v);
        add_advance(&own.f, graph, v, u, ANYWHERE);
        uint32_t sum = 0;
        cw_graph_add_host(graph, cw_task_params(.function = add_up, .user = &sum,
                                                .args = CW_ARGS(cw_read(u, cw_whole()))));
        assert_runs(graph);
        assert_int_equal(resident_kibibytes(&own), 0);
        assert_advanced(v, 1);

        cw_view view;
        assert_ok(cw_data_map(u, cw_box_all(), CW_READ, &view));
        for (uint32_t i = 0; i < ITEMS; i++) {
            assert_int_equal(((uint32_t *)view.pointer)[i], advanced(i, 2));
            sum -= advanced(i, 2);
        }
        assert_int_equal(sum, 0);
        assert_true(resident_kibibytes(&own) >= BYTES / 1024);
        cw_data_unmap(&view);
        assert_int_equal(resident_kibibytes(&own), 0);
        close_rig(&own);
    }
}

TEST(boxes_are_filled_and_copied_between_files_and_memory)
{
    enum { SIDE = 128, DEPTH = ITEMS / SIDE / SIDE, VALUE = 7 };
    rig own;
    open_rig(&own, false);
    cw_data *ramp = new_ramp(&own.f, "ramp", cw_size3(SIDE, SIDE, DEPTH));
    cw_data *large = new_words(&own.f, "large", cw_size3(SIDE, SIDE, DEPTH));
    cw_data *small = new_words(&own.f, "small", cw_size3(3, 4, 5));
    cw_graph *graph = cw_graph_create(own.f.runtime);
    cw_graph_add_fill(graph,
                      cw_task_params(.args = CW_ARGS(cw_write(large, cw_whole()), cw_u32(VALUE))));
    const cw_arg copies[][2] = {
        {cw_read(ramp, cw_in(cw_box3(1, 2, 3, 100, 110, 50))),
         cw_write(large, cw_in(cw_box3(4, 5, 6, 100, 110, 50)))},
        {cw_read(large, cw_in(cw_box3(4, 5, 6, 3, 4, 5))), cw_write(small, cw_whole())},
        {cw_read(small, cw_whole()), cw_write(large, cw_in(cw_box3(0, 0, 0, 3, 4, 5)))},
    };
    for (size_t i = 0; i < 3; i++) {
        cw_graph_add_copy(graph, cw_task_params(.args = cw_args_of(copies[i], 2)));
    }
    assert_runs(graph);
    static uint32_t words[ITEMS];
    assert_ok(cw_data_read(large, cw_box_all(), words));
    for (uint32_t i = 0; i < ITEMS; i++) {
        uint32_t x = i % SIDE;
        uint32_t y = i / SIDE % SIDE;
        uint32_t z = i / SIDE / SIDE;
        uint32_t expected = VALUE;
        if (x < 3 && y < 4 && z < 5) {
            expected = i + 1 + 2 * SIDE + 3 * SIDE * SIDE;
        } else if (x - 4 < 100 && y - 5 < 110 && z - 6 < 50) {
            expected = i - 3 - 3 * SIDE - 3 * SIDE * SIDE;
        }
        assert_int_equal(words[i], expected);
    }
    close_rig(&own);
}

TEST(a_file_that_shrinks_fails_what_uses_it_and_no_device_is_lost)
{
    for (int is_apart = 0; is_apart < 2; is_apart++) {
        rig own;
        open_rig(&own, is_apart);
        cw_data *in = open_words(&own, own.in, HEADER, true);
        cw_data *out = open_words(&own, own.out, 0, false);
        cw_graph *graph = advance_once(&own, in, out);
        assert_int_equal(truncate(own.out, BYTES / 2), 0);
        assert_outcome(cw_graph_run(graph), CW_ERROR_FILE, cw_graph_error(graph), own.out,
                       "cut short");
        assert_int_equal(truncate(own.out, BYTES), 0);
        assert_runs(graph);
        assert_file_advanced(own.out, 0, 1);

        assert_int_equal(truncate(own.in, BYTES / 2), 0);
        assert_outcome(cw_graph_run(graph), CW_ERROR_FILE, cw_graph_error(graph), own.in,
                       "cut short");
        uint32_t word = 0;
        assert_outcome(cw_data_read(in, cw_box1(ITEMS - 1, 1), &word), CW_ERROR_FILE,
                       cw_data_error(in), own.in, "cut short");
        cw_graph *call = cw_graph_create(own.f.runtime);
        cw_graph_add_host(call, cw_task_params(.function = add_up, .user = &word,
                                               .args = CW_ARGS(cw_read(in, cw_whole()))));
        assert_outcome(cw_graph_run(call), CW_ERROR_FILE, cw_graph_error(call), "cut short");
        close_rig(&own);
    }
}

TEST(a_full_disk_is_an_error_and_no_signal)
{
    rig own;
    open_rig(&own, false);
    cw_data *in = open_words(&own, own.in, HEADER, true);
    cw_data *spilled = new_words(&own.f, "spilled", cw_size1(ITEMS));
    cw_graph *graph = advance_once(&own, in, spilled);

    rlim_t before = limit_files(BYTES / 2);
    cw_data *out = open_words(&own, own.out, 0, false);
    cw_status spilling = cw_graph_run(graph);
    limit_files(before);
    assert_outcome(cw_data_status(out), CW_ERROR_FILE, cw_data_error(out), "cannot reserve",
                   own.out);
    assert_int_equal(access(own.out, F_OK), -1);
    assert_outcome(spilling, CW_ERROR_FILE, cw_graph_error(graph), "a spill file in", own.folder);

    assert_runs(graph);
    assert_advanced(spilled, 1);
    graph = advance_once(&own, in, open_words(&own, own.out, 0, false));
    limit_files(BYTES / 2);
    cw_status writing = cw_graph_run(graph);
    limit_files(before);
    assert_outcome(writing, CW_ERROR_FILE, cw_graph_error(graph), "cannot write", own.out);
    close_rig(&own);
}

TEST(a_file_that_cannot_hold_the_data_is_refused)
{
    rig own;
    open_rig(&own, false);
    cw_data *data = open_words(&own, own.out, 0, true);
    assert_outcome(cw_data_status(data), CW_ERROR_FILE, cw_data_error(data), "cannot open",
                   own.out);
    data = open_words(&own, own.in, HEADER + 1, true);
    assert_outcome(cw_data_status(data), CW_ERROR_FILE, cw_data_error(data), "cut short");
    data = open_words(&own, own.folder, 0, true);
    assert_outcome(cw_data_status(data), CW_ERROR_FILE, cw_data_error(data), "not a regular file");
    data = open_words(&own, NULL, HEADER, false);
    assert_outcome(cw_data_status(data), CW_ERROR_INVALID, cw_data_error(data), "no .file");
    close_rig(&own);
}
