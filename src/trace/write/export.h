/* Turns a runtime's records into Chrome trace events. */
#ifndef CWI_TRACE_WRITE_EXPORT_H
#define CWI_TRACE_WRITE_EXPORT_H

#include "trace/record.h"
#include "trace/text.h"

typedef struct cwi_exporter cwi_exporter;

/* All of these add to `text`, and report a lack of memory there. This one adds the file's start. */
cwi_exporter *cwi_export_begin(cwi_text *text, const cw_device_info *const *devices, size_t count,
                               bool simulated);

/* Adds the file's end and frees the exporter, which may be NULL. */
void cwi_export_end(cwi_exporter *exporter);

void cwi_export_command(cwi_exporter *exporter, const cwi_trace_command *command);

/* `thread` is any number that tells the threads apart. */
void cwi_export_mark(cwi_exporter *exporter, uint64_t thread, const cwi_trace_mark *mark);

#endif
