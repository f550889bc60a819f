-- What each version compiles to, as JSON. Like a replay, it belongs to a run and a source text.

CREATE TABLE machine_code (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    sha256 BLOB NOT NULL,
    code TEXT NOT NULL,
    PRIMARY KEY (run, sha256)
);
