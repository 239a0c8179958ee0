"""Moderators review similar posts: watching for raids, the log of cases, and their buttons."""
