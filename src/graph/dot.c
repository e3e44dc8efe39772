/* Draws a graph's tasks and data in Graphviz's DOT language. */
#include "graph/graph.h"

#include <errno.h>
#include <stdio.h>

/* Inside quotes DOT gives a meaning to the quote, the backslash and, as an entity, the ampersand.
 */
static void write_text(FILE *file, const char *text)
{
    for (; *text; text++) {
        if (*text == '&') {
            (void)fputs("&amp;", file);
        } else if (*text == '"' || *text == '\\') {
            (void)fprintf(file, "\\%c", *text);
        } else {
            (void)fputc((unsigned char)*text < ' ' ? ' ' : *text, file);
        }
    }
}

static void write_data(FILE *file, size_t index, const cw_data *data)
{
    (void)fprintf(file, "  d%zu [shape=cylinder, style=filled, fillcolor=\"#eef3fb\", label=\"",
                  index + 1);
    write_text(file, data->name);
    (void)fprintf(file, "\\n%s of %s\"];\n",
                  cwi_extent_phrase(data->whole.rank, data->whole.extent).text,
                  cw_type_name(data->type));
}

static void write_access(FILE *file, const cwi_body *body, const cwi_access *access)
{
    static const char *const modes[] = {"update", "read", "write", "update", "sum", "min", "max"};
    bool reads = access->mode == CW_READ;
    (void)fprintf(file, reads ? "  d%u -> t%u" : "  t%u -> d%u",
                  (reads ? access->use : access->task) + 1,
                  (reads ? access->task : access->use) + 1);
    bool whole = cwi_box_contains(&access->box, &cwi_access_data(body, access)->whole);
    (void)fprintf(file, " [color=gray55, fontsize=9, constraint=false, label=\"%s %s\"];\n",
                  modes[access->mode], whole ? "all" : cwi_box_phrase(&access->box).text);
}

static void write_task(FILE *file, const cwi_body *body, size_t index)
{
    const cwi_task *task = &body->tasks.items[index];
    (void)fprintf(file, "  t%zu [shape=box, style=rounded, label=\"", index + 1);
    write_text(file, cwi_task_name(body, task));
    (void)fprintf(file, "\\ntask %zu%s%s\"];\n", index + 1, task->kernel ? " over " : "",
                  task->kernel ? cwi_extent_phrase(task->rank, task->range).text : "");
    for (size_t i = 0; i < task->access_count; i++) {
        write_access(file, body, &cwi_task_accesses(body, task)[i]);
    }
}

static void write_edges(FILE *file, const cwi_body *body, size_t vertex)
{
    if (vertex >= body->tasks.count) {
        (void)fprintf(file, "  t%zu [shape=point];\n", vertex + 1);
    }
    for (uint32_t at = cwi_vertex(body, vertex).first_edge; at != CWI_NONE;
         at = body->edges.items[at].next) {
        const cwi_edge *edge = &body->edges.items[at];
        (void)fprintf(file, "  t%zu -> t%u [penwidth=2%s];\n", vertex + 1,
                      cwi_edge_target(body, edge) + 1U, edge->is_explicit ? ", style=dashed" : "");
    }
}

static bool write_graph(const cwi_body *body, const char *path)
{
    FILE *file = fopen(path, "we");
    if (!file) {
        return false;
    }
    (void)fputs("digraph clweave {\n  node [fontname=sans];\n  edge [fontname=sans];\n", file);
    for (size_t i = 0; i < body->uses.count; i++) {
        write_data(file, i, body->uses.items[i].data);
    }
    for (size_t i = 0; i < cwi_vertex_count(body); i++) {
        if (i < body->tasks.count) {
            write_task(file, body, i);
        }
        write_edges(file, body, i);
    }
    (void)fputs("}\n", file);
    bool written = !ferror(file);
    return fclose(file) == 0 && written;
}

cw_status cw_graph_write_dot(cw_graph *graph, const char *path)
{
    if (cw_graph_status(graph) != CW_OK) {
        return cw_graph_status(graph);
    }
    cwi_error_clear(&graph->last_failure);
    graph->error_task = 0;
    cw_status status = cwi_graph_refresh(graph);
    if (status != CW_OK) {
        return status;
    }
    if (!path) {
        return cwi_fail(&graph->last_failure, CW_ERROR_INVALID, "the drawing needs a path");
    }
    if (!write_graph(graph->body, path)) {
        return cwi_fail(&graph->last_failure, CW_ERROR_FILE, "cannot write %s: %s", path,
                        strerror(errno));
    }
    return CW_OK;
}
