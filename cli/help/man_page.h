/* warpback(1), written from the table of commands. */
#ifndef CLI_HELP_MAN_PAGE_H
#define CLI_HELP_MAN_PAGE_H

void man_page_print(void);

#endif
