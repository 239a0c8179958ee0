-- Format 5: inferred links and roles, notices, whole bursts, and unconfirmed answers.

ALTER TABLE messages ADD COLUMN notice INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN has_picture INTEGER NOT NULL DEFAULT 0;
-- Pins, pictures and thumbs were not kept, so all history is read once more.
DELETE FROM gaps;
INSERT INTO gaps SELECT id, 0, newest_id + 1 FROM places WHERE newest_id > 0;

-- What was inferred from a message's neighbours. Its role is NULL until that is done.
ALTER TABLE messages ADD COLUMN role INTEGER;
ALTER TABLE messages ADD COLUMN linked_to INTEGER;
ALTER TABLE messages ADD COLUMN burst_id INTEGER;
ALTER TABLE messages ADD COLUMN answer_percent INTEGER NOT NULL DEFAULT 0;
CREATE INDEX messages_to_link ON messages (guild_id, place_id, id)
WHERE role IS NULL AND part = 0 AND sender = 0;
CREATE INDEX messages_by_link ON messages (linked_to) WHERE linked_to IS NOT NULL;
CREATE INDEX messages_by_burst ON messages (burst_id) WHERE burst_id IS NOT NULL;

-- New levels of trust lie between the old ones.
UPDATE questions SET trust = CASE trust WHEN 1 THEN 3 WHEN 2 THEN 4 WHEN 3 THEN 7 ELSE 8 END
WHERE trust > 0;
-- The ids of a question's and an answer's messages, between spaces, where there are several.
ALTER TABLE questions ADD COLUMN asked_ids TEXT NOT NULL DEFAULT '';
ALTER TABLE questions ADD COLUMN answered_ids TEXT NOT NULL DEFAULT '';
ALTER TABLE questions ADD COLUMN sureness INTEGER NOT NULL DEFAULT 0;
-- Discord has yet to be asked whether a moderator wrote the answer, and who reacted to it.
ALTER TABLE questions ADD COLUMN unchecked INTEGER NOT NULL DEFAULT 0;
CREATE INDEX questions_to_check ON questions (guild_id, id) WHERE unchecked = 1;
-- The question that a member picked when they marked an answer.
ALTER TABLE approvals ADD COLUMN question_id INTEGER;
CREATE INDEX approvals_by_question ON approvals (question_id) WHERE question_id IS NOT NULL;

-- Channels that had suggestions go on offering only confirmed answers.
ALTER TABLE help_channels ADD COLUMN confirmed_only INTEGER NOT NULL DEFAULT 1;
-- Which item of a notice is offered.
ALTER TABLE offers ADD COLUMN item INTEGER NOT NULL DEFAULT 0;
-- The further messages that an offer quotes.
CREATE TABLE offer_pieces (
    suggestion_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    message_id INTEGER NOT NULL,
    PRIMARY KEY (suggestion_id, position, message_id),
    FOREIGN KEY (suggestion_id, position) REFERENCES offers ON DELETE CASCADE
);
CREATE INDEX offer_pieces_by_message ON offer_pieces (message_id);
