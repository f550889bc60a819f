/* What import refuses. Each is far above any real log; docs/formats.md states them. */
#ifndef IMPORT_LIMITS_H
#define IMPORT_LIMITS_H

enum {
    MEGABYTE = 1024 * 1024,
    MAX_RECORD_BYTES = 512 * MEGABYTE,     /* a line, a JSON document, a page or a table */
    MAX_NESTING = 500,                     /* of JSON values and of HTML elements */
    MAX_LAYERS = 8,                        /* of compression and archives, one inside another */
    MAX_EXPANSION = 500,                   /* unpacked bytes for each byte of a file... */
    FREE_EXPANSION_BYTES = 256 * MEGABYTE, /* ...beyond this many */
    MAX_TASK_BYTES = 16 * MEGABYTE,        /* of a task's text */
    MAX_TASK_ENTRIES = 200000,             /* of a folder that is searched for tasks */
};

#endif
