/* A service on loopback that counts primes on the devices, and never blocks its libuv loop.
 *
 * It prints its port. A client sends a number and a newline, and gets back how many primes lie
 * below it: `echo 1000000 | nc 127.0.0.1 PORT`. SIGINT or SIGTERM stops the service, once it has
 * answered the requests that are under way. */
#include <clweave/clweave.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

static const char source[] =
    "kernel void count_primes(global uint *count, uint limit)\n"
    "{\n"
    "    uint n = get_global_id(0);\n"
    "    bool prime = n >= 2 && n < limit;\n"
    "    for (uint divisor = 2; prime && divisor * divisor <= n; divisor++)\n"
    "        prime = n % divisor != 0;\n"
    "    if (prime)\n"
    "        atomic_inc(count);\n"
    "}\n";

enum { MAX_LIMIT = 100000000, LINE_BYTES = 32, GROUP = 64 };

typedef struct service {
    uv_tcp_t listener;
    uv_signal_t signals[2];
    cw_runtime *runtime;
    cw_kernel *kernel;
} service;

/* One connection, which carries one request. */
typedef struct client {
    uv_tcp_t socket;
    char line[LINE_BYTES];
    size_t length;
    bool computing; /* a pending run has borrowed `count`, so the client must stay */
    uint32_t count;
} client;

/* Only a client's handle has data. */
static void on_closed(uv_handle_t *handle)
{
    free(handle->data);
}

/* One short line always fits the buffer of a socket that has sent nothing yet. */
static void answer(client *asker, const char *text)
{
    uv_buf_t parts[] = {uv_buf_init((char *)text, (unsigned)strlen(text)), uv_buf_init("\n", 1)};
    uv_try_write((uv_stream_t *)&asker->socket, parts, 2);
    uv_close((uv_handle_t *)&asker->socket, on_closed);
}

/* Arrives on the loop's thread, with the borrowed count current again. */
static void on_counted(cw_run *run, cw_status status, void *user)
{
    client *asker = user;
    snprintf(asker->line, sizeof asker->line, "%u", asker->count);
    answer(asker, status == CW_OK ? asker->line : cw_run_error(run));
}

/* None of these calls blocks, and the run keeps alive what it needs of the released handles. */
static void start_counting(const service *server, client *asker, uint32_t limit)
{
    cw_data *count =
        cw_data_create(server->runtime,
                       cw_data_params(.type = CW_U32, .size = cw_size1(1), .host = &asker->count));
    cw_graph *graph = cw_graph_create(server->runtime);
    cw_args args = CW_ARGS(cw_use(count), cw_u32(limit));
    cw_graph_add_kernel(graph,
                        cw_task_params(.kernel = server->kernel, .range = cw_size1(limit),
                                       .local = cw_size1(GROUP), .round_up = true, .args = args));
    asker->computing =
        cw_graph_submit(graph, cw_submit_params(.on_done = on_counted, .user = asker), NULL) ==
        CW_OK;
    if (!asker->computing) {
        answer(asker, cw_graph_error(graph));
    }
    cw_graph_release(graph);
    cw_data_release(count);
}

static void on_space_needed(uv_handle_t *handle, size_t suggested, uv_buf_t *space)
{
    (void)suggested;
    client *asker = handle->data;
    *space = uv_buf_init(asker->line + asker->length, (unsigned)(LINE_BYTES - 1 - asker->length));
}

static void on_read(uv_stream_t *stream, ssize_t bytes, const uv_buf_t *space)
{
    (void)space;
    client *asker = stream->data;
    asker->length += bytes > 0 ? (size_t)bytes : 0;
    if (bytes >= 0 && !strchr(asker->line, '\n')) {
        return;
    }
    uv_read_stop(stream);

    char *end;
    long limit = strtol(asker->line, &end, 10);
    if (bytes == UV_ENOBUFS || end == asker->line || strcspn(end, "\r\n") > 0 || limit < 0 ||
        limit > MAX_LIMIT) {
        answer(asker, "error: send a whole number from 0 to 100000000");
    } else {
        start_counting(stream->loop->data, asker, (uint32_t)limit);
    }
}

static void on_connection(uv_stream_t *listener, int status)
{
    client *asker = status == 0 ? calloc(1, sizeof *asker) : NULL;
    if (!asker) {
        return;
    }
    uv_stream_t *stream = (uv_stream_t *)&asker->socket;
    uv_tcp_init(listener->loop, &asker->socket);
    stream->data = asker;
    if (uv_accept(listener, stream) != 0 || uv_read_start(stream, on_space_needed, on_read) != 0) {
        uv_close((uv_handle_t *)stream, on_closed);
    }
}

/* The loop also holds a handle of clweave's, which only cw_runtime_destroy may close. */
static void close_if_idle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    bool ours = handle->type == UV_TCP || handle->type == UV_SIGNAL;
    const client *asker = handle->data;
    if (ours && !uv_is_closing(handle) && !(asker && asker->computing)) {
        uv_close(handle, on_closed);
    }
}

static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    uv_walk(handle->loop, close_if_idle, NULL);
}

/* Listens on a free port. Returns what went wrong, or NULL. */
static const char *start(service *server, uv_loop_t *loop)
{
    if (cw_kernel_status(server->kernel) != CW_OK) {
        return cw_kernel_error(server->kernel);
    }
    struct sockaddr_in address;
    int length = sizeof address;
    uv_ip4_addr("127.0.0.1", 0, &address);
    uv_tcp_init(loop, &server->listener);
    int status = uv_tcp_bind(&server->listener, (struct sockaddr *)&address, 0);
    status =
        status ? status : uv_listen((uv_stream_t *)&server->listener, SOMAXCONN, on_connection);
    if (status != 0) {
        uv_close((uv_handle_t *)&server->listener, NULL);
        return uv_strerror(status);
    }

    signal(SIGPIPE, SIG_IGN);
    for (int i = 0; i < 2; i++) {
        uv_signal_init(loop, &server->signals[i]);
        uv_signal_start(&server->signals[i], on_signal, i ? SIGTERM : SIGINT);
    }
    uv_tcp_getsockname(&server->listener, (struct sockaddr *)&address, &length);
    printf("Listening on 127.0.0.1 port %d\n", ntohs(address.sin_port));
    fflush(stdout);
    return NULL;
}

int main(void)
{
    /* Opening the devices and building the kernel do block, so they come before the loop runs. */
    static service server;
    uv_loop_t *loop = uv_default_loop();
    loop->data = &server;
    server.runtime = cw_runtime_create(cw_runtime_params(.loop = loop));
    server.kernel = cw_kernel_create(server.runtime,
                                     cw_kernel_params(.source = source, .name = "count_primes"));
    const char *failure = start(&server, loop);
    if (failure) {
        fprintf(stderr, "%s\n", failure);
    }

    /* A pending run keeps the loop alive, like an open socket. */
    uv_run(loop, UV_RUN_DEFAULT);
    cw_runtime_destroy(server.runtime);
    uv_run(loop, UV_RUN_DEFAULT);
    return uv_loop_close(loop) == 0 && !failure ? 0 : 1;
}
