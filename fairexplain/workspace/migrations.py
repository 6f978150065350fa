"""The workspace's format. ``PRAGMA user_version`` counts the scripts that it has had.

A released script never changes. To change the format, append a script, and commit a small
workspace of the new version to ``tests/workspace/formats/``. What a script cannot rewrite in SQL is
in ``upgrades``.
"""

_VERSION_1 = """
CREATE TABLE blobs (
    owner TEXT NOT NULL,
    part INTEGER NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (owner, part)
);
CREATE TABLE datasets (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    created REAL NOT NULL,
    rows INTEGER NOT NULL,
    about TEXT NOT NULL
);
CREATE TABLE models (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    created REAL NOT NULL,
    dataset TEXT NOT NULL REFERENCES datasets,
    format TEXT NOT NULL,
    about TEXT NOT NULL
);
CREATE TABLE studies (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    created REAL NOT NULL,
    dataset TEXT NOT NULL REFERENCES datasets,
    spec TEXT NOT NULL,
    versions TEXT NOT NULL
);
CREATE TABLE splits (
    study TEXT PRIMARY KEY REFERENCES studies ON DELETE CASCADE,
    part BLOB NOT NULL,
    fold BLOB NOT NULL
);
CREATE TABLE trials (
    study TEXT NOT NULL REFERENCES studies ON DELETE CASCADE,
    number INTEGER NOT NULL,
    model TEXT NOT NULL,
    params TEXT NOT NULL,
    status TEXT NOT NULL,
    seconds REAL NOT NULL,
    elapsed REAL NOT NULL,
    cost TEXT NOT NULL,
    log TEXT NOT NULL,
    PRIMARY KEY (study, number)
);
CREATE TABLE candidates (
    study TEXT NOT NULL,
    number INTEGER NOT NULL,
    trial INTEGER NOT NULL,
    threshold REAL NOT NULL,
    blend REAL NOT NULL,
    scores TEXT NOT NULL,
    PRIMARY KEY (study, number),
    FOREIGN KEY (study, trial) REFERENCES trials ON DELETE CASCADE
);
CREATE TABLE looks (
    study TEXT NOT NULL,
    candidate INTEGER NOT NULL,
    created REAL NOT NULL,
    reason TEXT NOT NULL,
    scores TEXT NOT NULL,
    FOREIGN KEY (study, candidate) REFERENCES candidates ON DELETE CASCADE
);
CREATE TABLE cohorts (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    created REAL NOT NULL,
    study TEXT REFERENCES studies,
    candidate INTEGER,
    model TEXT REFERENCES models,
    people INTEGER NOT NULL,
    about TEXT NOT NULL
);
CREATE TABLE batches (
    cohort TEXT NOT NULL REFERENCES cohorts ON DELETE CASCADE,
    people INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    findings BLOB NOT NULL,
    ways BLOB NOT NULL
);
CREATE INDEX batches_by_cohort ON batches (cohort, people, failed);
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    workers INTEGER,
    scheduler TEXT,
    background INTEGER NOT NULL,
    state TEXT NOT NULL,
    host TEXT NOT NULL,
    pid INTEGER NOT NULL,
    born REAL NOT NULL,
    heartbeat REAL NOT NULL,
    seconds REAL NOT NULL DEFAULT 0,
    stopping INTEGER NOT NULL DEFAULT 0,
    error TEXT NOT NULL DEFAULT ''
);
CREATE INDEX jobs_by_subject ON jobs (subject);
"""

# A report of version 1 took a model's newest finished cohort, one of test rows before any other.
# Its record follows that one, so that the report stays as it was.
_VERSION_2 = """
CREATE TABLE settings (
    owner TEXT PRIMARY KEY,
    stated TEXT NOT NULL
);
CREATE TABLE followed (
    cohort TEXT PRIMARY KEY REFERENCES cohorts ON DELETE CASCADE
);
CREATE TABLE edited_people (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    changed REAL NOT NULL,
    row TEXT,
    edits TEXT NOT NULL
);
INSERT INTO followed SELECT id FROM (
    SELECT id, row_number() OVER (
        PARTITION BY study, candidate, model
        ORDER BY json_extract(about, '$.part') IS 'test' DESC, created DESC
    ) AS place
    FROM cohorts
    WHERE coalesce(study, model) IS NOT NULL
    AND people = (SELECT total(people) FROM batches WHERE cohort = cohorts.id)
) WHERE place = 1;
"""

_VERSION_3 = """
CREATE TABLE champions (
    study TEXT PRIMARY KEY REFERENCES studies ON DELETE CASCADE,
    scores BLOB NOT NULL,
    decisions BLOB NOT NULL
);
ALTER TABLE candidates ADD COLUMN tilts TEXT;
"""

_VERSION_4 = """
DROP TABLE followed;
"""

MIGRATIONS = [_VERSION_1, _VERSION_2, _VERSION_3, _VERSION_4]
