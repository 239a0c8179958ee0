-- Format 6: why a case was raised, its pictures, and what is done about it.

ALTER TABLE cases ADD COLUMN reasons INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cases ADD COLUMN is_sure INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cases ADD COLUMN is_cleaned INTEGER NOT NULL DEFAULT 0;
ALTER TABLE copies ADD COLUMN is_certain INTEGER NOT NULL DEFAULT 0;
-- The names of a copy's files, one a line, and the address of a picture on Discord's CDN.
ALTER TABLE copies ADD COLUMN file_names TEXT NOT NULL DEFAULT '';
ALTER TABLE copies ADD COLUMN picture_url TEXT NOT NULL DEFAULT '';

CREATE TABLE allowed_domains (
    guild_id INTEGER NOT NULL,
    domain TEXT NOT NULL,
    PRIMARY KEY (guild_id, domain)
);

ALTER TABLE cases ADD COLUMN reported_by INTEGER;
-- The number of its last copy when it was judged. Higher ones are late.
ALTER TABLE cases ADD COLUMN last_judged_number INTEGER NOT NULL DEFAULT 0;
-- How often it gained copies or was cleaned up, and for how many of those automatic action is done.
ALTER TABLE cases ADD COLUMN filings INTEGER NOT NULL DEFAULT 0;
ALTER TABLE cases ADD COLUMN enforced INTEGER NOT NULL DEFAULT 0;
CREATE INDEX cases_due ON cases (guild_id) WHERE filings > enforced;
ALTER TABLE cases ADD COLUMN was_posted INTEGER NOT NULL DEFAULT 0;
UPDATE cases SET was_posted = 1 WHERE card_id IS NOT NULL;

ALTER TABLE copies ADD COLUMN is_webhook INTEGER NOT NULL DEFAULT 0;
-- Until this format, the only penalty was a time-out of an hour.
ALTER TABLE copies RENAME COLUMN timed_out TO penalty;
UPDATE copies SET penalty = 3600 WHERE penalty = 1;
ALTER TABLE copies ADD COLUMN timed_out_until REAL;
ALTER TABLE copies ADD COLUMN auto_deleted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE copies ADD COLUMN auto_timed_out INTEGER NOT NULL DEFAULT 0;

CREATE TABLE automation (
    guild_id INTEGER PRIMARY KEY,
    on_confirmed_spam INTEGER NOT NULL,
    on_surest_cases INTEGER NOT NULL,
    ping_role_id INTEGER
);
