"""SQLite and PostgreSQL behind one interface, with their keys and locks."""
