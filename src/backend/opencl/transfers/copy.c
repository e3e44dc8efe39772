/* Enqueues copies of boxes. */
#include "backend/opencl/transfers/copy.h"

#include "backend/opencl/devices/image.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { SHORTEST_UNCACHED_ROW = 256 << 10 };

static cwi_cl_end end_of(const cwi_place *place)
{
    const cwi_buffer *buffer = place->buffer;
    bool on_host = buffer->memory == CWI_HOST;
    return (cwi_cl_end){
        .host = on_host ? buffer->host : NULL,
        .memory = on_host ? NULL : buffer->handle,
        .is_image = !on_host && buffer->image.rank,
        .offset = place->offset,
        .pitch = {place->row_pitch, place->slice_pitch},
    };
}

static void drop_rows(cwi_cl_copy *copy)
{
    copy->extent[1] = copy->extent[2];
    copy->extent[2] = 1;
    copy->from.pitch[0] = copy->from.pitch[1];
    copy->to.pitch[0] = copy->to.pitch[1];
}

/* Joins rows, then planes, that follow each other without a gap at both ends. */
static void join_rows(cwi_cl_copy *copy)
{
    for (size_t pass = 0; pass < 2; pass++) {
        size_t width = copy->extent[0];
        if (copy->extent[1] == 1 || (copy->from.pitch[0] == width && copy->to.pitch[0] == width)) {
            copy->extent[0] *= copy->extent[1];
            drop_rows(copy);
        }
    }
}

cwi_cl_copy cwi_cl_copy_of(const cwi_transfer *transfer)
{
    cwi_cl_copy copy = {
        .from = end_of(&transfer->from),
        .to = end_of(&transfer->to),
        .extent = {transfer->extent[0], transfer->extent[1], transfer->extent[2]},
    };
    if (copy.from.is_image || copy.to.is_image) {
        const cwi_place *place = copy.from.is_image ? &transfer->from : &transfer->to;
        copy.image = &place->buffer->image;
        memcpy(copy.origin, place->origin, sizeof copy.origin);
    } else {
        copy.extent[0] *= transfer->element_bytes;
        join_rows(&copy);
    }
    return copy;
}

cwi_cl_copy cwi_cl_copy_piece(const cwi_cl_copy *copy, const size_t start[3],
                              const size_t extent[3])
{
    cwi_cl_copy piece = *copy;
    size_t x = start[0];
    if (copy->image) {
        x *= cw_type_bytes((cw_type)copy->image->type) * copy->image->channels;
    }
    piece.from.offset += x + start[1] * copy->from.pitch[0] + start[2] * copy->from.pitch[1];
    piece.to.offset += x + start[1] * copy->to.pitch[0] + start[2] * copy->to.pitch[1];
    for (size_t axis = 0; axis < 3; axis++) {
        piece.origin[axis] += start[axis];
        piece.extent[axis] = extent[axis];
    }
    return piece;
}

size_t cwi_cl_copy_unit(const cwi_cl_copy *copy)
{
    return copy->image ? cwi_cl_pixel_bytes(copy->image) : 1;
}

size_t cwi_cl_copy_bytes(const cwi_cl_copy *copy)
{
    return cwi_cl_copy_unit(copy) * copy->extent[0] * copy->extent[1] * copy->extent[2];
}

/* 0 leaves it to the driver, which may reject a pitch that is given but not used. */
static size_t slice_pitch(const cwi_cl_copy *copy, const cwi_cl_end *end)
{
    return copy->extent[2] > 1 ? end->pitch[1] : 0;
}

static cl_int enqueue_image(cwi_cl_enqueue *enqueue, const cwi_cl_copy *copy)
{
    const cwi_cl_end *from = &copy->from;
    const cwi_cl_end *to = &copy->to;
    if (from->host) {
        return clEnqueueWriteImage(enqueue->queue, to->memory, CL_FALSE, copy->origin, copy->extent,
                                   from->pitch[0], slice_pitch(copy, from),
                                   from->host + from->offset, CWI_CL_EVENTS(enqueue));
    }
    if (to->host) {
        return clEnqueueReadImage(enqueue->queue, from->memory, CL_FALSE, copy->origin,
                                  copy->extent, to->pitch[0], slice_pitch(copy, to),
                                  to->host + to->offset, CWI_CL_EVENTS(enqueue));
    }
    if (to->is_image) {
        return clEnqueueCopyBufferToImage(enqueue->queue, from->memory, to->memory, from->offset,
                                          copy->origin, copy->extent, CWI_CL_EVENTS(enqueue));
    }
    return clEnqueueCopyImageToBuffer(enqueue->queue, from->memory, to->memory, copy->origin,
                                      copy->extent, to->offset, CWI_CL_EVENTS(enqueue));
}

/* PoCL 3 aborts on an image copy in a sub-device's queue, so the copy goes by way of the parent. */
static cl_int enqueue_image_on_parent(cwi_cl_enqueue *enqueue, const cwi_cl_copy *copy)
{
    cwi_cl_device *device = enqueue->device;
    cwi_cl_enqueue detour = {.device = device, .wants_events = true, .wait_count = 1};
    cl_int code = CL_SUCCESS;
    detour.queue =
        clCreateCommandQueue(device->context, device->member, CL_QUEUE_PROFILING_ENABLE, &code);
    if (code != CL_SUCCESS) {
        return code;
    }
    enqueue->wants_events = true;
    code = cwi_cl_enqueue_barrier(enqueue);
    code = code ? code : clFlush(enqueue->queue);
    if (code == CL_SUCCESS) {
        detour.waits[0] = enqueue->events.last;
        code = cwi_cl_enqueued(&detour, enqueue_image(&detour, copy));
        code = code ? code : clFlush(detour.queue);
    }
    if (code == CL_SUCCESS) {
        enqueue->waits[enqueue->wait_count++] = detour.events.last;
        code = cwi_cl_enqueue_barrier(enqueue);
        enqueue->wait_count = 0;
    }
    if (detour.events.last) {
        /* The copy's own event says whether it failed. */
        enqueue->fresh = detour.events.last;
        code = cwi_cl_enqueued(enqueue, CL_SUCCESS) ? CL_OUT_OF_HOST_MEMORY : code;
    }
    clReleaseCommandQueue(detour.queue);
    return code;
}

static cl_int enqueue_row(cwi_cl_enqueue *enqueue, const cwi_cl_copy *copy)
{
    const cwi_cl_end *from = &copy->from;
    const cwi_cl_end *to = &copy->to;
    if (from->host) {
        return clEnqueueWriteBuffer(enqueue->queue, to->memory, CL_FALSE, to->offset,
                                    copy->extent[0], from->host + from->offset,
                                    CWI_CL_EVENTS(enqueue));
    }
    if (to->host) {
        return clEnqueueReadBuffer(enqueue->queue, from->memory, CL_FALSE, from->offset,
                                   copy->extent[0], to->host + to->offset, CWI_CL_EVENTS(enqueue));
    }
    return clEnqueueCopyBuffer(enqueue->queue, from->memory, to->memory, from->offset, to->offset,
                               copy->extent[0], CWI_CL_EVENTS(enqueue));
}

static cl_int enqueue_rectangle(cwi_cl_enqueue *enqueue, const cwi_cl_copy *copy)
{
    const cwi_cl_end *from = &copy->from;
    const cwi_cl_end *to = &copy->to;
    const size_t zero[3] = {0};
    const size_t from_origin[3] = {from->offset % from->pitch[0], from->offset / from->pitch[0], 0};
    const size_t to_origin[3] = {to->offset % to->pitch[0], to->offset / to->pitch[0], 0};
    if (from->host) {
        return clEnqueueWriteBufferRect(enqueue->queue, to->memory, CL_FALSE, to_origin, zero,
                                        copy->extent, to->pitch[0], slice_pitch(copy, to),
                                        from->pitch[0], slice_pitch(copy, from),
                                        from->host + from->offset, CWI_CL_EVENTS(enqueue));
    }
    if (to->host) {
        return clEnqueueReadBufferRect(enqueue->queue, from->memory, CL_FALSE, from_origin, zero,
                                       copy->extent, from->pitch[0], slice_pitch(copy, from),
                                       to->pitch[0], slice_pitch(copy, to), to->host + to->offset,
                                       CWI_CL_EVENTS(enqueue));
    }
    return clEnqueueCopyBufferRect(enqueue->queue, from->memory, to->memory, from_origin, to_origin,
                                   copy->extent, from->pitch[0], slice_pitch(copy, from),
                                   to->pitch[0], slice_pitch(copy, to), CWI_CL_EVENTS(enqueue));
}

static cl_int enqueue_halves(cwi_cl_enqueue *enqueue, const cwi_cl_copy *copy)
{
    size_t axis = copy->extent[2] > 1 ? 2 : 1;
    size_t start[3] = {0};
    size_t extent[3] = {copy->extent[0], copy->extent[1], copy->extent[2]};
    extent[axis] /= 2;
    cwi_cl_copy half = cwi_cl_copy_piece(copy, start, extent);
    cl_int code = cwi_cl_enqueue_copy(enqueue, &half);
    if (code != CL_SUCCESS) {
        return code;
    }
    start[axis] = extent[axis];
    extent[axis] = copy->extent[axis] - start[axis];
    half = cwi_cl_copy_piece(copy, start, extent);
    return cwi_cl_enqueue_copy(enqueue, &half);
}

cl_int cwi_cl_enqueue_copy(cwi_cl_enqueue *enqueue, const cwi_cl_copy *copy)
{
    if (copy->image && enqueue->device->member != enqueue->device->id) {
        return enqueue_image_on_parent(enqueue, copy);
    }
    if (copy->image) {
        return cwi_cl_enqueued(enqueue, enqueue_image(enqueue, copy));
    }
    if (copy->extent[1] * copy->extent[2] == 1) {
        return cwi_cl_enqueued(enqueue, enqueue_row(enqueue, copy));
    }
    /* Drivers reject some sound rectangles: those that end short of a pitch, and some within one
     * buffer. Halving isolates the rows at fault. */
    cl_int code = cwi_cl_enqueued(enqueue, enqueue_rectangle(enqueue, copy));
    bool rejected = code == CL_INVALID_VALUE || code == CL_MEM_COPY_OVERLAP;
    return rejected ? enqueue_halves(enqueue, copy) : code;
}

static cwi_cl_end packed_end(const cwi_cl_copy *copy, char *packed)
{
    size_t row = cwi_cl_copy_unit(copy) * copy->extent[0];
    return (cwi_cl_end){.host = packed, .pitch = {row, row * copy->extent[1]}};
}

static void move_on_host(const cwi_cl_copy *copy, const cwi_cl_end *to, const cwi_cl_end *from)
{
    char *target = to->host + to->offset;
    const char *source = from->host + from->offset;
    if (!copy->image || !cwi_cl_is_padded(copy->image)) {
        cwi_copy_box(target, to->pitch, source, from->pitch, copy->extent, cwi_cl_copy_unit(copy));
        return;
    }
    for (size_t z = 0; z < copy->extent[2]; z++) {
        for (size_t y = 0; y < copy->extent[1]; y++) {
            (copy->to.is_image ? cwi_cl_pad : cwi_cl_unpad)(
                copy->image, target + y * to->pitch[0] + z * to->pitch[1],
                source + y * from->pitch[0] + z * from->pitch[1], copy->extent[0]);
        }
    }
}

/* Large copies are bound by the host's memory, and ordinary stores would first read each line
 * that they overwrite. memcpy avoids that only for sizes far above a chunk's. */
static void copy_uncached(char *to, const char *from, size_t bytes)
{
    size_t done = 0;
#ifdef __SSE2__
    done = -(uintptr_t)to % 64;
    memcpy(to, from, done);
    for (; done + sizeof(__m128i) <= bytes; done += sizeof(__m128i)) {
        _mm_stream_si128((void *)(to + done), _mm_loadu_si128((const void *)(from + done)));
    }
    _mm_sfence();
#endif
    memcpy(to + done, from + done, bytes - done);
}

static bool is_one_long_row(const cwi_cl_copy *copy)
{
    return !copy->image && cwi_cl_copy_bytes(copy) == copy->extent[0] &&
           copy->extent[0] >= SHORTEST_UNCACHED_ROW;
}

void cwi_cl_pack_copy(const cwi_cl_copy *copy, char *packed)
{
    if (copy->from.host && is_one_long_row(copy)) {
        copy_uncached(packed, copy->from.host + copy->from.offset, copy->extent[0]);
    } else if (copy->from.host) {
        cwi_cl_end to = packed_end(copy, packed);
        move_on_host(copy, &to, &copy->from);
    }
}

cl_int cwi_cl_enqueue_packed(cwi_cl_enqueue *enqueue, const cwi_cl_copy *copy, char *packed)
{
    cwi_cl_copy leg = *copy;
    *(copy->from.host ? &leg.from : &leg.to) = packed_end(copy, packed);
    return cwi_cl_enqueue_copy(enqueue, &leg);
}

cl_int cwi_cl_enqueue_copy_through(cwi_cl_enqueue *enqueue, const cwi_cl_copy *copy, char *packed)
{
    cwi_cl_pack_copy(copy, packed);
    return cwi_cl_enqueue_packed(enqueue, copy, packed);
}

void cwi_cl_unpack_copy(const cwi_cl_copy *copy, char *packed)
{
    if (copy->to.host && is_one_long_row(copy)) {
        copy_uncached(copy->to.host + copy->to.offset, packed, copy->extent[0]);
    } else if (copy->to.host) {
        cwi_cl_end from = packed_end(copy, packed);
        move_on_host(copy, &copy->to, &from);
    }
}
