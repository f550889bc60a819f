-- Version 1. docs/schema.md describes each table. A released file here never changes:
-- add the next number, and list it in core/store.c.

CREATE TABLE texts (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused: an open browser may hold an old one
    sha256 BLOB NOT NULL UNIQUE,
    body BLOB NOT NULL
);

CREATE TABLE runs (
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    parent_id TEXT,
    source TEXT,
    format TEXT NOT NULL,
    harness TEXT,
    sweep TEXT,
    variant TEXT,
    problem TEXT,
    level INTEGER,
    problem_number INTEGER,
    model TEXT,
    backend TEXT,
    precision TEXT,
    gpu TEXT,
    started_at TEXT,
    finished_at TEXT,
    outcome TEXT,
    verdict TEXT,
    error TEXT,
    time_us REAL,
    rounding_us REAL,
    ref_time_us REAL,
    speedup REAL,
    timer TEXT,
    wall_s REAL,
    max_turns INTEGER,
    tokens_in INTEGER,
    tokens_out INTEGER,
    final_kernel INTEGER,
    turns INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    kernels INTEGER NOT NULL,
    model_s REAL,
    tools_s REAL,
    best_kernel INTEGER,
    best_us REAL,
    best_rounding_us REAL,
    happened TEXT,
    disagrees INTEGER NOT NULL,
    fault TEXT,
    digest BLOB
);

CREATE TABLE tasks (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    prompt INTEGER,
    text INTEGER,
    logged_text INTEGER,
    fidelity TEXT NOT NULL,
    note TEXT
);

CREATE TABLE turns (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    number INTEGER,
    started_at TEXT,
    wall_s REAL,
    model_s REAL,
    tools_s REAL,
    tokens_in INTEGER,
    tokens_out INTEGER,
    is_final INTEGER NOT NULL,
    PRIMARY KEY (run, turn)
) WITHOUT ROWID;

CREATE TABLE blocks (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    position INTEGER NOT NULL,
    kind TEXT NOT NULL,
    text INTEGER,
    PRIMARY KEY (run, turn, position)
) WITHOUT ROWID;

CREATE TABLE calls (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    position INTEGER NOT NULL,
    tool TEXT,
    arguments INTEGER,
    result INTEGER,
    status TEXT NOT NULL,
    by_harness INTEGER NOT NULL,
    verdict TEXT,
    error TEXT,
    time_us REAL,
    rounding_us REAL,
    ref_time_us REAL,
    speedup REAL,
    timer TEXT,
    fault TEXT,
    cause TEXT,
    PRIMARY KEY (run, turn, position)
) WITHOUT ROWID;

CREATE TABLE kernels (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    number INTEGER NOT NULL,
    path TEXT,
    text INTEGER NOT NULL,
    logged_text INTEGER,
    fidelity TEXT NOT NULL,
    note TEXT,
    verdict TEXT,
    error TEXT,
    time_us REAL,
    rounding_us REAL,
    ref_time_us REAL,
    speedup REAL,
    timer TEXT,
    PRIMARY KEY (run, number)
) WITHOUT ROWID;

CREATE TABLE uses (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    turn INTEGER NOT NULL,
    position INTEGER NOT NULL,
    call INTEGER,
    kernel INTEGER,
    previous INTEGER,
    path TEXT,
    note TEXT,
    PRIMARY KEY (run, turn, position)
) WITHOUT ROWID;

CREATE TABLE metrics (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    turn INTEGER,
    call INTEGER,
    section TEXT,
    name TEXT,
    value REAL,
    unit TEXT,
    text TEXT,
    PRIMARY KEY (run, position)
) WITHOUT ROWID;

-- The next two are the user's, not the log's: importing a run again leaves them alone.
CREATE TABLE attached_references (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    text INTEGER NOT NULL,
    origin TEXT
);

CREATE TABLE replays (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    kernel_text INTEGER NOT NULL,
    replayed_at TEXT NOT NULL,
    job_key TEXT,
    verdict TEXT NOT NULL,
    reason TEXT,
    strict_verdict TEXT,
    builder TEXT,
    time_us REAL,
    ref_time_us REAL,
    speedup REAL,
    timer TEXT,
    profile TEXT,
    gpu TEXT,
    result TEXT NOT NULL
);

CREATE INDEX replays_by_kernel ON replays (run, kernel_text);
CREATE INDEX replays_by_job ON replays (job_key);

-- What earlier imports read, so that a file that has not changed is not read again.
CREATE TABLE seen_files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    stamp BLOB NOT NULL,
    companions BLOB NOT NULL,
    runs INTEGER NOT NULL,
    skipped INTEGER NOT NULL
);

CREATE TABLE seen_runs (
    file INTEGER NOT NULL REFERENCES seen_files ON DELETE CASCADE,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    PRIMARY KEY (file, run)
) WITHOUT ROWID;

CREATE INDEX seen_runs_by_run ON seen_runs (run);

-- Every place where a text is used, for search and for dropping the texts that lost their last use.
CREATE VIEW text_uses (text, run) AS
    SELECT prompt, run FROM tasks
    UNION ALL SELECT text, run FROM tasks
    UNION ALL SELECT logged_text, run FROM tasks
    UNION ALL SELECT text, run FROM blocks
    UNION ALL SELECT arguments, run FROM calls
    UNION ALL SELECT result, run FROM calls
    UNION ALL SELECT text, run FROM kernels
    UNION ALL SELECT logged_text, run FROM kernels
    UNION ALL SELECT text, run FROM attached_references
    UNION ALL SELECT kernel_text, run FROM replays;

CREATE INDEX tasks_by_prompt ON tasks (prompt);
CREATE INDEX tasks_by_text ON tasks (text);
CREATE INDEX tasks_by_logged_text ON tasks (logged_text) WHERE logged_text IS NOT NULL;
CREATE INDEX blocks_by_text ON blocks (text);
CREATE INDEX calls_by_arguments ON calls (arguments);
CREATE INDEX calls_by_result ON calls (result);
CREATE INDEX kernels_by_text ON kernels (text);
CREATE INDEX kernels_by_logged_text ON kernels (logged_text) WHERE logged_text IS NOT NULL;
CREATE INDEX attached_references_by_text ON attached_references (text);
CREATE INDEX replays_by_text ON replays (kernel_text);
