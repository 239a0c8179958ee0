-- Format 2: retention, the check for offline changes, spam review and suggested answers.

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
