-- Format 1's triggers, which no PostgreSQL store ever had.

-- However a message goes, what was derived from it goes in the same transaction.
CREATE TRIGGER message_erased AFTER DELETE ON messages BEGIN
    UPDATE quotes SET seq = NULL, line = NULL WHERE seq = old.seq;
    DELETE FROM texts WHERE id = old.text_id
        AND NOT EXISTS (SELECT 1 FROM messages WHERE text_id = old.text_id);
END;
CREATE TRIGGER message_edited AFTER UPDATE ON messages WHEN new.text != old.text BEGIN
    UPDATE quotes SET seq = NULL, line = NULL WHERE seq = old.seq;
END;
