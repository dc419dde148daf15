CREATE TABLE spicekit_journal_conversations (
    id TEXT NOT NULL PRIMARY KEY,
    agent TEXT NOT NULL,
    owner TEXT NOT NULL,
    runs BIGINT NOT NULL,
    ended_at BIGINT
);
CREATE INDEX spicekit_journal_conversations_by_owner ON spicekit_journal_conversations (agent, owner);
CREATE INDEX spicekit_journal_conversations_by_end ON spicekit_journal_conversations (ended_at);

CREATE TABLE spicekit_journal_runs (
    id TEXT NOT NULL PRIMARY KEY,
    conversation TEXT NOT NULL REFERENCES spicekit_journal_conversations ON DELETE CASCADE,
    position BIGINT NOT NULL,
    started_at BIGINT NOT NULL,
    records BIGINT NOT NULL,
    signals BIGINT NOT NULL,
    holder TEXT,
    body BYTEA NOT NULL,
    checksum BYTEA NOT NULL,
    UNIQUE (conversation, position)
);
CREATE INDEX spicekit_journal_runs_by_holder ON spicekit_journal_runs (holder) WHERE holder IS NOT NULL;

CREATE TABLE spicekit_journal_records (
    run TEXT NOT NULL REFERENCES spicekit_journal_runs ON DELETE CASCADE,
    number BIGINT NOT NULL,
    body BYTEA NOT NULL,
    checksum BYTEA NOT NULL,
    PRIMARY KEY (run, number)
);

CREATE TABLE spicekit_journal_signals (
    run TEXT NOT NULL REFERENCES spicekit_journal_runs ON DELETE CASCADE,
    number BIGINT NOT NULL,
    body BYTEA NOT NULL,
    checksum BYTEA NOT NULL,
    PRIMARY KEY (run, number)
);

CREATE TABLE spicekit_journal_snapshots (
    run TEXT NOT NULL PRIMARY KEY REFERENCES spicekit_journal_runs ON DELETE CASCADE,
    body BYTEA NOT NULL,
    checksum BYTEA NOT NULL
);

CREATE TABLE spicekit_journal_waits (
    run TEXT NOT NULL REFERENCES spicekit_journal_runs ON DELETE CASCADE,
    wait BIGINT NOT NULL,
    record BIGINT NOT NULL,
    is_answered BIGINT NOT NULL,
    PRIMARY KEY (run, wait)
);

CREATE TABLE spicekit_journal_holders (
    id TEXT NOT NULL PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

CREATE TABLE spicekit_journal_format (version BIGINT NOT NULL);
INSERT INTO spicekit_journal_format VALUES (1);
