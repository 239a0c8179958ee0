-- Drop format 1's triggers. PostgreSQL has none, so the store does their work itself.

DROP TRIGGER message_erased;
DROP TRIGGER message_edited;
