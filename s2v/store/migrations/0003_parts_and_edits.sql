-- Format 3: parts and edits of messages, ended opt-outs, and shorter-lived evidence.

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
