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
