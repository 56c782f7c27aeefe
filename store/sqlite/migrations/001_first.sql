CREATE TABLE repositories (
    name       TEXT PRIMARY KEY,
    source     TEXT NOT NULL,
    git_dir    TEXT NOT NULL UNIQUE,
    head       TEXT NOT NULL DEFAULT '',
    mined_at   INTEGER NOT NULL DEFAULT 0,
    -- Changes whenever anything searchable does. It starts at random, so that an index left by
    -- another database is never taken for current.
    generation INTEGER NOT NULL DEFAULT (abs(random() / 4)),
    precedents INTEGER NOT NULL DEFAULT 0,
    fixes      INTEGER NOT NULL DEFAULT 0,
    distilled  INTEGER NOT NULL DEFAULT 0
) STRICT;

-- What git says. These three tables can be rebuilt by mining again.

CREATE TABLE landings (
    repo      TEXT NOT NULL REFERENCES repositories,
    position  INTEGER NOT NULL,
    hash      TEXT NOT NULL,
    mainline  INTEGER NOT NULL,
    skipped   TEXT NOT NULL,
    generated TEXT, -- a JSON list of paths
    PRIMARY KEY (repo, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX landings_by_hash ON landings (repo, hash);

CREATE TABLE renames (
    repo     TEXT NOT NULL REFERENCES repositories,
    position INTEGER NOT NULL,
    old_path TEXT NOT NULL,
    new_path TEXT NOT NULL
) STRICT;
CREATE INDEX renames_by_position ON renames (repo, position);

CREATE TABLE precedents (
    repo       TEXT NOT NULL REFERENCES repositories,
    id         TEXT NOT NULL,
    position   INTEGER NOT NULL,
    amended_at INTEGER NOT NULL, -- the last position that reverted, restored or superseded it
    hash       TEXT NOT NULL,
    kind       TEXT NOT NULL,
    learned    INTEGER NOT NULL,
    state      TEXT NOT NULL CHECK (state IN ('current', 'superseded', 'orphaned')),
    document   TEXT NOT NULL, -- knowledge.Document
    UNIQUE (repo, id)
) STRICT;
CREATE INDEX precedents_by_position ON precedents (repo, state, position, kind, id);
CREATE INDEX precedents_by_hash ON precedents (repo, hash);

-- What others said. It is keyed by precedent id alone, so it outlives any rewriting of history.

CREATE TABLE problems (
    repo TEXT NOT NULL REFERENCES repositories,
    id   TEXT NOT NULL,
    text TEXT NOT NULL,
    kind TEXT, -- null leaves the mined kind
    PRIMARY KEY (repo, id)
) STRICT;

CREATE TABLE drafts (
    repo  TEXT NOT NULL REFERENCES repositories,
    id    TEXT NOT NULL,
    draft TEXT NOT NULL, -- knowledge.Draft
    PRIMARY KEY (repo, id)
) STRICT;

CREATE TABLE records (
    repo   TEXT NOT NULL REFERENCES repositories,
    id     TEXT NOT NULL,
    record TEXT NOT NULL, -- knowledge.Record
    PRIMARY KEY (repo, id)
) STRICT;

CREATE TABLE vectors (
    repo      TEXT NOT NULL REFERENCES repositories,
    embedder  TEXT NOT NULL,
    id        TEXT NOT NULL,
    text_hash TEXT NOT NULL,
    vector    BLOB NOT NULL, -- little-endian float32, of length 1
    PRIMARY KEY (repo, embedder, id)
) STRICT;

-- The miner's bookkeeping.

CREATE TABLE failures (
    repo     TEXT NOT NULL REFERENCES repositories,
    id       TEXT NOT NULL,
    reason   TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    at       INTEGER NOT NULL,
    PRIMARY KEY (repo, id)
) STRICT;

CREATE TABLE wanted (
    repo TEXT NOT NULL REFERENCES repositories,
    id   TEXT NOT NULL,
    PRIMARY KEY (repo, id)
) STRICT;

CREATE TABLE spending (
    at      INTEGER NOT NULL,
    model   TEXT NOT NULL,
    input   INTEGER NOT NULL,
    cached  INTEGER NOT NULL,
    output  INTEGER NOT NULL
) STRICT;

-- What people and agents made of a hit. Its repository may be one from a shared catalog.
CREATE TABLE feedback (
    repo    TEXT NOT NULL,
    id      TEXT NOT NULL,
    helpful INTEGER NOT NULL,
    query   TEXT NOT NULL,
    note    TEXT NOT NULL,
    at      INTEGER NOT NULL
) STRICT;
