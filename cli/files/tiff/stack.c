/* What a TIFF's description says of its planes, as ImageJ, OME and tifffile write it. */
#include "files/tiff/stack.h"

#include "support/limit.h"

#include <expat.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* Stops just above the limit on planes, so that a product of counts cannot overflow. */
static size_t capped(size_t count)
{
    return smaller(count, LIMIT_TIFF_PAGES + 1);
}

static size_t count_in_text(const char *text, size_t otherwise)
{
    return text ? capped(strtoull(text, NULL, 10)) : otherwise;
}

static size_t imagej_count(const char *description, const char *key)
{
    const char *line = strstr(description, key);
    return count_in_text(line ? line + strlen(key) : NULL, 1);
}

static void read_imagej(const char *description, tiff_stack *stack)
{
    size_t channels = imagej_count(description, "\nchannels=");
    size_t slices = imagej_count(description, "\nslices=");
    size_t frames = imagej_count(description, "\nframes=");
    stack->planes = stack->slices = larger(imagej_count(description, "\nimages="), stack->planes);
    stack->may_be_contiguous = true;
    if (channels * slices * frames == stack->planes) {
        stack->channels = channels;
        stack->slices = slices;
        stack->frames = frames;
    }
}

/* A series that tifffile has "truncated" keeps all its planes, but only its first page. */
static void read_tifffile(const char *description, size_t samples, tiff_stack *stack)
{
    json_t *fields = json_loads(description, 0, NULL);
    const json_t *extents = json_object_get(fields, "shape");
    if (json_is_true(json_object_get(fields, "truncated"))) {
        size_t planes = 1;
        for (size_t i = 0; i + 2 + (samples > 1) < json_array_size(extents); i++) {
            planes =
                capped(planes * capped((size_t)json_integer_value(json_array_get(extents, i))));
        }
        stack->planes = stack->slices = larger(planes, stack->planes);
        stack->may_be_contiguous = true;
    }
    json_decref(fields);
}

enum { AXIS_C, AXIS_Z, AXIS_T, AXES };

typedef struct ome_reader {
    size_t pages;
    size_t samples;
    size_t images;
    size_t planes;      /* of the images so far */
    size_t first_plane; /* of the last image */
    size_t extents[AXES];
    size_t strides[AXES];
    size_t *plane_of_page;
    bool is_placed; /* some TiffData has said where planes are */
    char *file_name;
    bool spans_files;
} ome_reader;

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2) {
        if (strcmp(attributes[0], name) == 0) {
            return attributes[1];
        }
    }
    return NULL;
}

static void read_pixels(ome_reader *reader, const char **attributes)
{
    static const char *const sizes[] = {"SizeC", "SizeZ", "SizeT"};
    const char *order = attribute(attributes, "DimensionOrder");
    for (size_t axis = 0; axis < AXES; axis++) {
        reader->extents[axis] = count_in_text(attribute(attributes, sizes[axis]), 1);
        reader->strides[axis] = 0;
    }
    reader->extents[AXIS_C] = larger(reader->extents[AXIS_C] / reader->samples, 1);
    size_t planes = 1;
    for (const char *letter = order ? order : "CZT"; *letter; letter++) {
        for (size_t axis = 0; axis < AXES; axis++) {
            if (*letter == "CZT"[axis] && reader->strides[axis] == 0) {
                reader->strides[axis] = planes;
                planes = capped(planes * reader->extents[axis]);
            }
        }
    }
    reader->first_plane = reader->planes;
    reader->planes = capped(reader->planes + planes);
    reader->images++;
}

/* One entry without a count stands for a single page if it names one, and else for all. */
static void read_tiff_data(ome_reader *reader, const char **attributes)
{
    static const char *const firsts[] = {"FirstC", "FirstZ", "FirstT"};
    size_t plane = reader->first_plane;
    for (size_t axis = 0; axis < AXES; axis++) {
        plane += count_in_text(attribute(attributes, firsts[axis]), 0) * reader->strides[axis];
    }
    const char *first = attribute(attributes, "IFD");
    size_t page = count_in_text(first, 0);
    size_t count = count_in_text(attribute(attributes, "PlaneCount"), first ? 1 : reader->pages);
    for (; count > 0 && page < reader->pages && reader->plane_of_page[page] == SIZE_MAX; count--) {
        reader->plane_of_page[page++] = plane++;
        reader->is_placed = true;
    }
}

static void on_element(void *user, const char *name, const char **attributes)
{
    ome_reader *reader = user;
    name = strchr(name, ':') ? strchr(name, ':') + 1 : name;
    const char *file_name = attribute(attributes, "FileName");
    if (strcmp(name, "Pixels") == 0) {
        read_pixels(reader, attributes);
    } else if (strcmp(name, "TiffData") == 0) {
        read_tiff_data(reader, attributes);
    } else if (strcmp(name, "BinaryOnly") == 0) {
        reader->spans_files = true;
    } else if (strcmp(name, "UUID") == 0 && file_name) {
        reader->file_name = reader->file_name ? reader->file_name : allocated(strdup(file_name));
        reader->spans_files |= strcmp(reader->file_name, file_name) != 0;
    }
}

static bool is_permutation(const size_t *values, size_t count)
{
    bool *is_taken = allocate(count, sizeof *is_taken);
    size_t checked = 0;
    for (; checked < count && values[checked] < count && !is_taken[values[checked]]; checked++) {
        is_taken[values[checked]] = true;
    }
    free(is_taken);
    return checked == count;
}

static bool read_ome(const char *description, size_t samples, tiff_stack *stack, problem *trouble)
{
    ome_reader reader = {.pages = stack->planes, .samples = samples};
    reader.plane_of_page = allocate(reader.pages, sizeof *reader.plane_of_page);
    memset(reader.plane_of_page, 0xff, reader.pages * sizeof *reader.plane_of_page);

    /* Only names and numbers are read, and writers often break the encoding that they declare. */
    XML_Parser parser = allocated(XML_ParserCreate("ISO-8859-1"));
    XML_SetUserData(parser, &reader);
    XML_SetStartElementHandler(parser, on_element);
    bool valid = XML_Parse(parser, description, (int)strnlen(description, INT32_MAX), XML_TRUE) ==
                     XML_STATUS_OK ||
                 fail(trouble, OUTCOME_MISTAKE, "its OME description is damaged: %s",
                      XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    free(reader.file_name);
    stack->spans_files = reader.spans_files;
    if (valid && reader.images && !reader.spans_files) {
        *stack = (tiff_stack){
            .planes = reader.planes,
            .channels = reader.extents[AXIS_C],
            .channel_stride = larger(reader.strides[AXIS_C], 1),
            .slices = reader.extents[AXIS_Z],
            .frames = reader.extents[AXIS_T],
            .images = reader.images,
        };
        if (reader.is_placed && reader.planes == reader.pages) {
            stack->plane_of_page = reader.plane_of_page;
            return is_permutation(stack->plane_of_page, reader.pages) ||
                   fail(trouble, OUTCOME_MISTAKE,
                        "its OME description does not give each page a plane of its own");
        }
    }
    free(reader.plane_of_page);
    return valid;
}

bool tiff_stack_read(const char *description, size_t pages, size_t samples, tiff_stack *stack,
                     problem *trouble)
{
    *stack = (tiff_stack){.planes = pages,
                          .channels = 1,
                          .channel_stride = 1,
                          .slices = pages,
                          .frames = 1,
                          .images = 1};
    const char *text = description ? description : "";
    if (strncmp(text, "ImageJ=", strlen("ImageJ=")) == 0 ||
        strncmp(text, "SCIFIO=", strlen("SCIFIO=")) == 0) {
        read_imagej(text, stack);
    } else if (*text == '{') {
        read_tifffile(text, samples, stack);
    } else if (*text == '<' && strstr(text, "OME>")) {
        return read_ome(text, samples, stack, trouble);
    }
    return true;
}
