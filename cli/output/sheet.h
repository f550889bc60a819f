/* Sheets on stdout. */
#ifndef CLI_OUTPUT_SHEET_H
#define CLI_OUTPUT_SHEET_H

#include "cli/output/output.h"
#include "core/explain/sheet.h"

enum style style_of_tone(enum tone tone);

/* Prints the sheet, and releases it. */
void output_sheet(struct output *out, struct sheet *sheet);

#endif
