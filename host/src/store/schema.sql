-- Columns named `record` hold the JSON of a type from the `record` module.

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    record TEXT NOT NULL,
    -- The attempts that it planned, and those that stood outside its selection.
    in_view INTEGER NOT NULL,
    finished INTEGER NOT NULL DEFAULT 0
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

-- The series of the manifest as last run.
CREATE TABLE planned (
    position INTEGER PRIMARY KEY,
    series INTEGER NOT NULL REFERENCES series,
    repetitions INTEGER NOT NULL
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
