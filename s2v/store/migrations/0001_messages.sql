-- Format 1: servers' settings, messages with their vectors, and the bot's posts that quote them.

CREATE TABLE meta (key TEXT PRIMARY KEY, value INTEGER NOT NULL);
CREATE TABLE languages (guild_id INTEGER PRIMARY KEY, language TEXT NOT NULL);
CREATE TABLE opt_outs (user_id INTEGER PRIMARY KEY);
CREATE TABLE rules (
    guild_id INTEGER NOT NULL,
    target_id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    is_on INTEGER NOT NULL,
    parent_id INTEGER,
    PRIMARY KEY (guild_id, target_id)
);

CREATE TABLE places (
    id INTEGER PRIMARY KEY,
    guild_id INTEGER NOT NULL,
    parent_id INTEGER NOT NULL,
    private_thread INTEGER NOT NULL,
    newest_id INTEGER NOT NULL
);
CREATE INDEX places_by_guild ON places (guild_id, private_thread);
CREATE INDEX places_by_parent ON places (parent_id);
CREATE TABLE gaps (
    place_id INTEGER NOT NULL REFERENCES places ON DELETE CASCADE,
    after_id INTEGER NOT NULL,
    before_id INTEGER NOT NULL,
    PRIMARY KEY (place_id, after_id)
);

-- Copies of a text share one vector. Vectors have a table of their own so that loading
-- an index decrypts only the codes.
CREATE TABLE texts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    guild_id INTEGER NOT NULL,
    model TEXT NOT NULL,
    digest BLOB NOT NULL,
    code BLOB NOT NULL,
    UNIQUE (model, guild_id, digest)
);
CREATE INDEX texts_by_guild ON texts (guild_id);
CREATE TABLE vectors (
    text_id INTEGER PRIMARY KEY REFERENCES texts ON DELETE CASCADE,
    vector BLOB NOT NULL
);
CREATE TABLE messages (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id INTEGER NOT NULL,
    is_title INTEGER NOT NULL,
    guild_id INTEGER NOT NULL,
    place_id INTEGER NOT NULL REFERENCES places,
    author_id INTEGER NOT NULL,
    text_id INTEGER NOT NULL REFERENCES texts,
    seen INTEGER NOT NULL,
    author_name TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (id, is_title)
);
CREATE INDEX messages_by_guild ON messages (guild_id);
CREATE INDEX messages_by_place ON messages (place_id, id);
CREATE INDEX messages_by_author ON messages (author_id);
CREATE INDEX messages_by_text ON messages (text_id);

CREATE TABLE posts (
    id INTEGER PRIMARY KEY,
    guild_id INTEGER NOT NULL,
    channel_id INTEGER NOT NULL,
    private INTEGER NOT NULL,
    language TEXT NOT NULL,
    footer TEXT NOT NULL
);
-- A quote's line is NULL once its message is erased or edited, until the post is updated.
CREATE TABLE quotes (
    post_id INTEGER NOT NULL REFERENCES posts ON DELETE CASCADE,
    position INTEGER NOT NULL,
    seq INTEGER,
    line TEXT,
    PRIMARY KEY (post_id, position)
);
CREATE INDEX quotes_by_message ON quotes (seq);
