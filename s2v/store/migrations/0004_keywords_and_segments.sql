-- Format 4: keywords, more kinds of message, bursts and items, and servers' slang.

-- A text's terms for the keyword index. Older texts get theirs in the background.
ALTER TABLE texts ADD COLUMN terms BLOB;
-- Whether a member wrote a message, or a webhook or a bot.
ALTER TABLE messages ADD COLUMN sender INTEGER NOT NULL DEFAULT 0;
-- Announcements, polls, links and file names were not kept, so all history is read once more.
DELETE FROM gaps;
INSERT INTO gaps SELECT id, 0, newest_id + 1 FROM places WHERE newest_id > 0;

-- A segment is searched as one text: a burst of messages, all the parts of one, or one of its items.
CREATE TABLE segments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    guild_id INTEGER NOT NULL,
    text_id INTEGER NOT NULL REFERENCES texts,
    first_seq INTEGER NOT NULL,
    asks INTEGER NOT NULL,
    start INTEGER,
    stop INTEGER
);
CREATE INDEX segments_by_guild ON segments (guild_id, id);
CREATE INDEX segments_by_text ON segments (text_id);
CREATE TABLE pieces (
    segment_id INTEGER NOT NULL REFERENCES segments ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    PRIMARY KEY (segment_id, seq)
);
CREATE INDEX pieces_by_message ON pieces (seq);
-- The messages whose segments have yet to be worked out.
CREATE TABLE unsegmented (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    guild_id INTEGER NOT NULL,
    seq INTEGER NOT NULL
);
CREATE INDEX unsegmented_by_guild ON unsegmented (guild_id, id);
CREATE INDEX unsegmented_by_message ON unsegmented (seq);

-- The messages that a line of a post rests on, beside the one in `quotes`.
CREATE TABLE further_sources (
    post_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    PRIMARY KEY (post_id, position, seq),
    FOREIGN KEY (post_id, position) REFERENCES quotes ON DELETE CASCADE
);
CREATE INDEX further_sources_by_message ON further_sources (seq);

CREATE TABLE slang (
    guild_id INTEGER NOT NULL,
    word TEXT NOT NULL,
    meaning TEXT NOT NULL,
    PRIMARY KEY (guild_id, word)
);
-- The channels in which every bot's and application's messages are stored.
CREATE TABLE bot_channels (channel_id INTEGER PRIMARY KEY, guild_id INTEGER NOT NULL);
