-- Columns named `record` hold the JSON of a type from the `record` module.

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    run_id TEXT NOT NULL UNIQUE,
    record TEXT NOT NULL
) STRICT;

-- The manifest as last run: by which run, and how many attempts it comes to.
CREATE TABLE view (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    run INTEGER NOT NULL REFERENCES runs,
    attempts INTEGER NOT NULL,
    finished INTEGER NOT NULL,
    -- Unset when a merge has put other results out of view without knowing them to be stale.
    surveyed INTEGER NOT NULL
) STRICT;

CREATE TABLE definitions (
    digest TEXT PRIMARY KEY,
    record TEXT NOT NULL,
    -- What the worker said in its handshake.
    sdk TEXT
) STRICT;

CREATE TABLE contexts (
    id INTEGER PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    label BLOB NOT NULL,
    record TEXT NOT NULL,
    -- The definition that made the dataset. Results depend only on the dataset's content.
    dataset_definition TEXT NOT NULL
) STRICT;

CREATE INDEX labels ON contexts (label);

CREATE TABLE series (
    id INTEGER PRIMARY KEY,
    context INTEGER NOT NULL REFERENCES contexts,
    implementation_parameters TEXT NOT NULL,
    UNIQUE (context, implementation_parameters)
) STRICT;

-- Its series. After a merge, one position can have a series for each machine.
CREATE TABLE planned (
    position INTEGER NOT NULL,
    series INTEGER NOT NULL REFERENCES series,
    repetitions INTEGER NOT NULL,
    UNIQUE (position, series)
) STRICT;

CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    attempt_id TEXT NOT NULL,
    run INTEGER NOT NULL REFERENCES runs,
    series INTEGER NOT NULL REFERENCES series,
    repetition INTEGER NOT NULL,
    -- Set once a later run has taken this repetition up again.
    retired INTEGER NOT NULL DEFAULT 0,
    status TEXT NOT NULL,
    over_limit INTEGER NOT NULL,
    limits TEXT NOT NULL,
    record TEXT NOT NULL
) STRICT;

CREATE UNIQUE INDEX standing ON attempts (series, repetition) WHERE NOT retired;

-- Small payloads. Larger ones are files beside the database.
CREATE TABLE payloads (
    digest BLOB PRIMARY KEY,
    bytes BLOB NOT NULL
) STRICT;

CREATE TABLE memos (
    kind TEXT NOT NULL,
    key BLOB NOT NULL,
    record TEXT NOT NULL,
    UNIQUE (kind, key)
) STRICT;

-- The digests of users' files, so that an unchanged one is not read again.
CREATE TABLE hashed_files (
    path BLOB PRIMARY KEY,
    stamp TEXT NOT NULL,
    digest TEXT NOT NULL
) STRICT;
