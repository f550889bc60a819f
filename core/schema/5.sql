-- What the user adds to runs: notes, names and baselines, and races. And a cache for search.

-- By the run's id, so that a colleague's note can wait for its log.
CREATE TABLE notes (
    run_id TEXT NOT NULL,
    turn INTEGER,
    sha256 BLOB,
    text TEXT,
    tags TEXT
);

CREATE UNIQUE INDEX notes_by_place ON notes (run_id, coalesce(turn, -1), coalesce(sha256, ''));

CREATE TABLE overrides (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    field TEXT NOT NULL,
    value NOT NULL,
    logged,
    origin TEXT,
    PRIMARY KEY (run, field)
) WITHOUT ROWID;

CREATE TABLE races (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    sha256 BLOB NOT NULL,
    is_rival INTEGER NOT NULL,
    result TEXT NOT NULL
);

CREATE INDEX races_by_kernel ON races (run, sha256);

-- Texts whose every use is a version that a reply of the same run holds whole.
CREATE TABLE quoted_texts (text INTEGER PRIMARY KEY REFERENCES texts ON DELETE CASCADE);
