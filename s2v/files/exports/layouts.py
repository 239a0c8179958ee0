"""Tell an export's message files from its lists of members, channels and activity."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from s2v.files.source import Source

# The folders above a channel's are named in the account's language, and older ones have no "c".
_PACKAGE_CHANNEL = re.compile(r"c?\d{17,20}")
_PACKAGE_MESSAGES = ("messages.json", "messages.csv")
_PACKAGE_README = "README.txt"
_SLACK_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_SLACK_USERS = ("users.json", "org_users.json")


def without_metadata(sources: Sequence[Source]) -> list[Source]:
    """Leave out the other files of each Discord data package and Slack export among these."""
    users_by_folder = {each.path.parent: each for each in sources if each.path.name in _SLACK_USERS}
    # A whole package has a README or its owner's account beside its folder of messages.
    whole_packages = {each.path.parent for each in sources if each.path.name == _PACKAGE_README}
    whole_packages |= {each.path.parent.parent for each in sources if each.path.name == "user.json"}
    export_folders = set()
    message_files = {}
    for source in sources:
        path = source.path
        above_channel = path.parent.parent
        if path.name in _PACKAGE_MESSAGES and _PACKAGE_CHANNEL.fullmatch(path.parent.name):
            is_whole = above_channel.parent in whole_packages
            export_folders.add(above_channel.parent if is_whole else above_channel)
            message_files[path] = source
        elif _SLACK_DAY.fullmatch(path.name) and above_channel in users_by_folder:
            export_folders.add(above_channel)
            message_files[path] = replace(source, slack_users=users_by_folder[above_channel])
    kept = []
    for source in sources:
        if source.path in message_files:
            kept.append(message_files[source.path])
        elif not _is_metadata(source.path, export_folders):
            kept.append(source)
    return kept


def _is_metadata(path: PurePath, export_folders: set[PurePath]) -> bool:
    if export_folders.isdisjoint(path.parents):
        return False
    return path.suffix == ".json" or path.name == _PACKAGE_README
