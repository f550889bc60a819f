/* The store's file: how it is opened, and which journal it keeps. Private to core/store. */
#ifndef CORE_STORE_CONNECTION_H
#define CORE_STORE_CONNECTION_H

#include "core/store/sql.h"

/* A failure is left in the store. One who may not write the file makes no file beside it. */
void connection_open(struct store *store);
void connection_close(struct store *store);
/* Once the file is known to be ours. */
void connection_choose_journal(struct store *store);
/* Whether a file that we may only read has changed in a way that needs it opened again. */
bool connection_is_stale(const struct store *store);

/* Opens the file, or opens it again, and migrates it. */
bool store_connect(struct store *store, struct error *error);

#endif
