"""The schema, as numbered steps. A released step never changes: add another."""

import re

APPLICATION_ID = 0x73327600
"""StoredHashes a SQLite file as s2v's."""

MIGRATIONS = [
    """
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
    -- A quote without a line is one that the post still shows, and must not.
    CREATE TABLE quotes (
        post_id INTEGER NOT NULL REFERENCES posts ON DELETE CASCADE,
        position INTEGER NOT NULL,
        seq INTEGER,
        line TEXT,
        PRIMARY KEY (post_id, position)
    );
    CREATE INDEX quotes_by_message ON quotes (seq);

    -- However a message goes, what was derived from it goes in the same transaction.
    CREATE TRIGGER message_erased AFTER DELETE ON messages BEGIN
        UPDATE quotes SET seq = NULL, line = NULL WHERE seq = old.seq;
        DELETE FROM texts WHERE id = old.text_id
            AND NOT EXISTS (SELECT 1 FROM messages WHERE text_id = old.text_id);
    END;
    CREATE TRIGGER message_edited AFTER UPDATE ON messages WHEN new.text != old.text BEGIN
        UPDATE quotes SET seq = NULL, line = NULL WHERE seq = old.seq;
    END;
    """,
    """
    -- PostgreSQL has no such triggers, so the store does their work itself.
    DROP TRIGGER message_erased;
    DROP TRIGGER message_edited;
    CREATE TABLE retention (guild_id INTEGER PRIMARY KEY, days INTEGER NOT NULL);
    -- How far the check for changes made offline has come.
    CREATE TABLE sweeps (guild_id INTEGER PRIMARY KEY, seq INTEGER NOT NULL);
    -- Servers and channels that the bot can't reach, though Discord doesn't say that they are gone.
    CREATE TABLE absences (
        guild_id INTEGER NOT NULL,
        id INTEGER NOT NULL,
        since REAL NOT NULL,
        PRIMARY KEY (guild_id, id)
    );

    CREATE TABLE review_logs (guild_id INTEGER PRIMARY KEY, channel_id INTEGER NOT NULL);
    CREATE TABLE review_levels (
        guild_id INTEGER NOT NULL,
        target_id INTEGER NOT NULL,
        level TEXT NOT NULL,
        PRIMARY KEY (guild_id, target_id)
    );
    CREATE TABLE cases (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        guild_id INTEGER NOT NULL,
        kind TEXT NOT NULL,
        last_at REAL NOT NULL DEFAULT 0,
        expires_at REAL NOT NULL DEFAULT 0,
        marks TEXT NOT NULL DEFAULT '',
        verdict TEXT,
        judged_by INTEGER,
        handled INTEGER NOT NULL DEFAULT 0,
        card_channel_id INTEGER,
        card_id INTEGER,
        version INTEGER NOT NULL DEFAULT 0,
        shown INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX cases_by_guild ON cases (guild_id);
    CREATE INDEX cases_behind ON cases (guild_id) WHERE version > shown;
    -- Without a message and an author, a copy is confirmed spam whose author opted out.
    CREATE TABLE copies (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
        message_id INTEGER,
        author_id INTEGER,
        place_id INTEGER NOT NULL,
        parent_id INTEGER NOT NULL,
        private_thread INTEGER NOT NULL,
        changes INTEGER NOT NULL,
        added TEXT NOT NULL,
        evidence TEXT,
        is_original INTEGER NOT NULL,
        spared INTEGER NOT NULL,
        deleted INTEGER NOT NULL DEFAULT 0,
        timed_out INTEGER NOT NULL DEFAULT 0,
        UNIQUE (message_id, case_id)
    );
    CREATE INDEX copies_by_case ON copies (case_id);
    CREATE INDEX copies_by_author ON copies (author_id);
    -- "Not spam" outlasts its case.
    CREATE TABLE cleared (
        case_id INTEGER NOT NULL,
        guild_id INTEGER NOT NULL,
        marks TEXT NOT NULL,
        message_id INTEGER
    );
    CREATE INDEX cleared_by_guild ON cleared (guild_id);

    ALTER TABLE messages ADD COLUMN reply_to INTEGER;
    ALTER TABLE messages ADD COLUMN act INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX messages_by_parent ON messages (reply_to) WHERE reply_to IS NOT NULL;
    CREATE INDEX thanks_by_author ON messages (author_id, place_id, id) WHERE act = 2;
    -- Reply links were not kept, so all history is read once more.
    DELETE FROM gaps;
    INSERT INTO gaps SELECT id, 0, newest_id + 1 FROM places WHERE newest_id > 0;
    ALTER TABLE posts ADD COLUMN title TEXT NOT NULL DEFAULT 'results';

    CREATE TABLE approvals (
        message_id INTEGER NOT NULL,
        user_id INTEGER NOT NULL,
        kind TEXT NOT NULL,
        by_moderator INTEGER NOT NULL,
        PRIMARY KEY (message_id, user_id, kind)
    );
    CREATE INDEX approvals_by_user ON approvals (user_id);
    -- An answer or a question is a message, or else a text that staff wrote.
    CREATE TABLE answers (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        guild_id INTEGER NOT NULL,
        message_id INTEGER UNIQUE,
        text TEXT,
        author_id INTEGER,
        author_name TEXT NOT NULL DEFAULT '',
        created_at REAL NOT NULL DEFAULT 0,
        retired INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX answers_by_guild ON answers (guild_id);
    CREATE INDEX answers_by_author ON answers (author_id) WHERE author_id IS NOT NULL;
    CREATE TABLE questions (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        guild_id INTEGER NOT NULL,
        answer_id INTEGER NOT NULL REFERENCES answers ON DELETE CASCADE,
        message_id INTEGER,
        trust INTEGER NOT NULL,
        text TEXT,
        model TEXT,
        code BLOB,
        UNIQUE (message_id, answer_id)
    );
    CREATE INDEX questions_by_guild ON questions (guild_id, message_id);
    CREATE INDEX questions_by_answer ON questions (answer_id);
    CREATE INDEX questions_by_model ON questions (model) WHERE model IS NOT NULL;
    CREATE TABLE question_vectors (
        question_id INTEGER PRIMARY KEY REFERENCES questions ON DELETE CASCADE,
        vector BLOB NOT NULL
    );
    CREATE TABLE votes (
        answer_id INTEGER NOT NULL REFERENCES answers ON DELETE CASCADE,
        user_id INTEGER NOT NULL,
        helped INTEGER NOT NULL,
        PRIMARY KEY (answer_id, user_id)
    );
    CREATE TABLE help_channels (
        channel_id INTEGER PRIMARY KEY,
        guild_id INTEGER NOT NULL,
        staff_channel_id INTEGER
    );
    CREATE TABLE suggestions (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        guild_id INTEGER NOT NULL,
        place_id INTEGER NOT NULL,
        parent_id INTEGER NOT NULL,
        private_thread INTEGER NOT NULL,
        asked_id INTEGER,
        asker_id INTEGER,
        asked_text TEXT NOT NULL,
        language TEXT NOT NULL,
        state TEXT NOT NULL,
        created_at REAL NOT NULL,
        post_id INTEGER,
        posted_by INTEGER,
        card_channel_id INTEGER,
        card_id INTEGER,
        version INTEGER NOT NULL DEFAULT 1,
        shown INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX suggestions_by_guild ON suggestions (guild_id, created_at);
    CREATE INDEX suggestions_by_question ON suggestions (asked_id);
    CREATE INDEX suggestions_behind ON suggestions (guild_id) WHERE version > shown;
    CREATE TABLE offers (
        suggestion_id INTEGER NOT NULL REFERENCES suggestions ON DELETE CASCADE,
        position INTEGER NOT NULL,
        question_id INTEGER NOT NULL,
        answer_id INTEGER NOT NULL,
        asked_id INTEGER,
        answered_id INTEGER,
        PRIMARY KEY (suggestion_id, position)
    );
    CREATE INDEX offers_by_answer ON offers (answer_id);
    CREATE INDEX offers_by_asked ON offers (asked_id);
    CREATE INDEX offers_by_answered ON offers (answered_id);
    """,
    """
    -- What a member wrote before they ended their opt-out stays out.
    CREATE TABLE resumptions (user_id INTEGER PRIMARY KEY, from_id INTEGER NOT NULL);
    UPDATE suggestions SET asker_id = NULL WHERE asker_id IN (SELECT user_id FROM opt_outs);
    UPDATE suggestions SET posted_by = NULL, version = version + 1
    WHERE posted_by IN (SELECT user_id FROM opt_outs);
    UPDATE cases SET judged_by = NULL, version = version + 1
    WHERE judged_by IN (SELECT user_id FROM opt_outs);

    ALTER TABLE messages RENAME COLUMN is_title TO part;
    -- Where a message's last edit falls among Discord's ids, or 0 if it has had none.
    ALTER TABLE messages ADD COLUMN edit_id INTEGER NOT NULL DEFAULT 0;
    -- Whether the bot saw an approval being given to the text as it now stands.
    ALTER TABLE approvals ADD COLUMN witnessed INTEGER NOT NULL DEFAULT 0;
    -- The messages up to this seq were read by older rules for questions and answers.
    CREATE TABLE rereadings (guild_id INTEGER PRIMARY KEY, last_seq INTEGER NOT NULL);
    INSERT INTO rereadings SELECT guild_id, max(seq) FROM messages GROUP BY guild_id;

    -- Evidence outlasts its copy only if a moderator removed that, or confirmed the spam.
    ALTER TABLE copies ADD COLUMN edited INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE copies ADD COLUMN removed INTEGER NOT NULL DEFAULT 0;
    UPDATE copies SET removed = 1
    WHERE deleted = 1 AND case_id IN (SELECT id FROM cases WHERE handled = 1);
    UPDATE cases SET version = version + 1 WHERE verdict IS NULL AND id IN (
        SELECT case_id FROM copies WHERE deleted = 1 AND removed = 0 AND evidence IS NOT NULL
    );
    UPDATE copies SET evidence = NULL WHERE deleted = 1 AND removed = 0
        AND case_id IN (SELECT id FROM cases WHERE verdict IS NULL);

    -- The bot's own posts whose content is unknown, so that they have to be deleted.
    CREATE TABLE strays (
        id INTEGER PRIMARY KEY,
        guild_id INTEGER NOT NULL,
        channel_id INTEGER NOT NULL
    );

    -- The check for changes made offline goes through each place from its newest message.
    DELETE FROM sweeps;
    ALTER TABLE sweeps RENAME COLUMN seq TO place_id;
    ALTER TABLE sweeps ADD COLUMN message_id INTEGER NOT NULL DEFAULT 0;
    """,
]


def tables(format: int) -> list[str]:
    """Return a format's tables, each after those that it refers to."""
    return re.findall(r"CREATE TABLE (\w+)", "".join(MIGRATIONS[:format]))
