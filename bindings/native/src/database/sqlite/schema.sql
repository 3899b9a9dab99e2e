CREATE TABLE logkeel_schema (version INTEGER NOT NULL);
INSERT INTO logkeel_schema VALUES (1);

CREATE TABLE logkeel_objects (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    generation INTEGER NOT NULL,
    len INTEGER NOT NULL,
    time INTEGER
);
CREATE INDEX logkeel_times ON logkeel_objects (time) WHERE time IS NOT NULL;

CREATE TABLE logkeel_chunks (
    object INTEGER NOT NULL,
    start INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (object, start)
);

CREATE TABLE logkeel_leases (
    id INTEGER PRIMARY KEY,
    holder INTEGER NOT NULL,
    expires INTEGER NOT NULL
);

-- What the last commits announced. SQLite can't notify another process, so followers poll this.
CREATE TABLE logkeel_changes (number INTEGER PRIMARY KEY, keys TEXT NOT NULL);
