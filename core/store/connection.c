#include "core/store/connection.h"

#include <ctype.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/base/buf.h"

enum { LOCK_WAIT_MS = 10 * 60 * 1000, JOURNAL_WAIT_MS = 2000 };

static const char log_ending[] = "-wal", index_ending[] = "-shm";

/* Asks often, unlike SQLite's own handler, to catch the short gaps in a long import. */
static int wait_for_lock(void *unused, int attempts)
{
    (void)unused;
    return attempts < LOCK_WAIT_MS && usleep(1000) <= 0;
}

/* A URI in which every sign is escaped, so that ":memory:" or "a?b" is only a name. */
static void open_as(struct store *store, int flags, const char *parameters)
{
    struct buf uri = {0};
    buf_printf(&uri, "file:%s", store->path[0] == '/' ? "" : "./");
    for (const unsigned char *c = (const unsigned char *)store->path; *c; c++)
        buf_printf(&uri, isalnum(*c) ? "%c" : "%%%02x", *c);
    buf_printf(&uri, "?%s", parameters);
    connection_close(store);
    if (sqlite3_open_v2(uri.data, &store->db, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        store_fail(store, "cannot open it: %s", strerror(sqlite3_system_errno(store->db)));
    sqlite3_busy_handler(store->db, wait_for_lock, NULL);
    buf_release(&uri);
}

/* The file itself, behind any link, with that ending. The caller frees it. */
static char *path_with(const struct store *store, const char *ending)
{
    return xasprintf("%s%s", sqlite3_db_filename(store->db, "main"), ending);
}

/* All zero if there is no such file. */
static struct stat status_of(const struct store *store, const char *ending)
{
    struct stat status;
    char *path = path_with(store, ending);
    if (stat(path, &status) != 0)
        status = (struct stat){0};
    free(path);
    return status;
}

/* Through SQLite's descriptor: closing one of our own would drop the locks of other threads. */
static bool uses_wal(const struct store *store)
{
    enum { FORMAT_OFFSET = 19, WAL_FORMAT = 2 };
    sqlite3_file *file = NULL;
    char format = 0;
    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    if (file && file->pMethods)
        file->pMethods->xRead(file, &format, 1, FORMAT_OFFSET);
    return format == WAL_FORMAT;
}

static bool may_write_folder(const struct store *store)
{
    char *folder = path_with(store, "");
    strrchr(folder, '/')[1] = '\0';
    bool may = faccessat(AT_FDCWD, folder, W_OK, AT_EACCESS) == 0;
    free(folder);
    return may;
}

static sqlite3_vfs *usual_vfs, reader_vfs;

static int open_existing_log(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                             int *given)
{
    (void)vfs;
    if (flags & SQLITE_OPEN_WAL)
        flags = (flags & ~(SQLITE_OPEN_CREATE | SQLITE_OPEN_READWRITE)) | SQLITE_OPEN_READONLY;
    return usual_vfs->xOpen(usual_vfs, name, file, flags, given);
}

/* One that never makes the log, even if its writer has left or changed the journal since we looked.
 */
static void register_reader_vfs(void)
{
    usual_vfs = sqlite3_vfs_find(NULL);
    reader_vfs = *usual_vfs;
    reader_vfs.zName = "reader";
    reader_vfs.xOpen = open_existing_log;
    sqlite3_vfs_register(&reader_vfs, false);
}

/*
 * SQLite's readers make the log and its index too. Those of a stranger would lock the owner out,
 * and a read-only folder takes none. So unless a writer has made both, we do without locks.
 */
static void open_to_read(struct store *store)
{
    static pthread_once_t registered = PTHREAD_ONCE_INIT;
    pthread_once(&registered, register_reader_vfs);
    struct stat log = status_of(store, log_ending);
    bool has_writer = log.st_nlink && status_of(store, index_ending).st_nlink;
    store->opened_status = status_of(store, "");
    store->opened_log_size = log.st_size;
    store->reads_rollback = !uses_wal(store);
    store->lacks_locks = !store->reads_rollback && !has_writer;
    open_as(store, SQLITE_OPEN_READONLY,
            !store->lacks_locks ? "vfs=reader&readonly_shm=1"
            : log.st_size       ? "vfs=unix-none"
                                : "immutable=1");
    if (store->lacks_locks) /* which keeps the log's index in memory */
        sql_exec(store, "PRAGMA locking_mode = EXCLUSIVE");
}

void connection_open(struct store *store)
{
    store->lacks_locks = store->reads_rollback = false;
    open_as(store, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, "");
    if (!store->failed && (sqlite3_db_readonly(store->db, "main") || !may_write_folder(store)))
        open_to_read(store);
}

void connection_close(struct store *store)
{
    VEC_EACH (cached, &store->statements)
        sqlite3_finalize(cached->statement);
    VEC_RELEASE(&store->statements);
    sqlite3_close(store->db);
    store->db = NULL;
}

bool connection_is_stale(const struct store *store)
{
    if (!store->lacks_locks)
        return store->reads_rollback && uses_wal(store);
    struct stat now = status_of(store, "");
    return now.st_size != store->opened_status.st_size ||
           memcmp(&now.st_mtim, &store->opened_status.st_mtim, sizeof now.st_mtim) != 0 ||
           status_of(store, log_ending).st_size != store->opened_log_size;
}

/* WAL needs shared memory, which network file systems lack: use it only where it is known safe. */
static bool is_on_local_disk(const char *path)
{
    static const uint32_t zfs = 0x2fc12fc1;
    const uint32_t local[] = {EXT4_SUPER_MAGIC,
                              XFS_SUPER_MAGIC,
                              BTRFS_SUPER_MAGIC,
                              F2FS_SUPER_MAGIC,
                              TMPFS_MAGIC,
                              OVERLAYFS_SUPER_MAGIC,
                              zfs};
    struct statfs system;
    if (statfs(path, &system) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(local); i++)
        if ((uint32_t)system.f_type == local[i])
            return true;
    return false;
}

/* The journal stays as it is if another process holds the file for so long. */
static void set_journal(struct store *store, bool is_wal, int wait_ms)
{
    const char *script = is_wal ? "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL"
                                : "PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL";
    sqlite3_busy_handler(store->db, NULL, NULL);
    while (sqlite3_exec(store->db, script, NULL, NULL, NULL) == SQLITE_BUSY && wait_ms-- > 0)
        usleep(1000);
    sqlite3_busy_handler(store->db, wait_for_lock, NULL);
}

/* SQLite gives its files the database's mode, but our group, which its other writers may lack. */
static void share_files(struct store *store)
{
    const char *const endings[] = {log_ending, index_ending};
    sql_exec(store, "PRAGMA schema_version"); /* a read makes them */
    gid_t group = status_of(store, "").st_gid;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char *path = path_with(store, endings[i]);
        bool is_shared =
            status_of(store, endings[i]).st_gid == group || lchown(path, (uid_t)-1, group) == 0;
        free(path);
        if (!is_shared)
            return;
    }
}

void connection_choose_journal(struct store *store)
{
    if (sqlite3_db_readonly(store->db, "main"))
        return;
    set_journal(store, is_on_local_disk(store->path), JOURNAL_WAIT_MS);
    share_files(store);
}

void store_start_bulk(struct store *store)
{
    if (!sqlite3_db_readonly(store->db, "main"))
        set_journal(store, false, 0);
}

void store_end_bulk(struct store *store)
{
    connection_choose_journal(store);
}

bool store_owns_file(const struct store *store, const char *path)
{
    const char *const endings[] = {"", log_ending, index_ending, "-journal"};
    struct stat file;
    for (size_t i = 0; i < COUNT_OF(endings) && stat(path, &file) == 0; i++) {
        struct stat own = status_of(store, endings[i]);
        if (own.st_nlink && own.st_dev == file.st_dev && own.st_ino == file.st_ino)
            return true;
    }
    return false;
}
