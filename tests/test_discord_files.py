"""Nothing learns from a file of Discord messages. All texts are model-written."""

import csv
import io
import json

import pytest
from made_up import sentences
from reviewing import SPAM

from s2v.errors import InputError
from s2v.files import read_texts
from s2v.files.discord_files import is_from_discord
from s2v.files.faq_export import FaqEntry, as_markdown, as_table
from s2v.training.sources import training_texts
from s2v_bot.cli import main

TEXT = "the raid starts at nine tonight"
SNOWFLAKE = "1213065432109876543"
LINK = f"https://discord.com/channels/{SNOWFLAKE}/{SNOWFLAKE}/{SNOWFLAKE}"
PACKAGED = {"ID": int(SNOWFLAKE), "Timestamp": "2024-03-01", "Contents": TEXT, "Attachments": ""}
FROM_API = {"id": "1", "content": TEXT, "author": {"username": "ann"}, "channel_id": SNOWFLAKE}
EXPORTED = {"id": "1", "timestampEdited": None, "isPinned": False, "content": TEXT}


def table(*rows, separator=","):
    file = io.StringIO()
    writer = csv.DictWriter(file, rows[0], delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue()


DISCORD_FILES = {
    "package.json": json.dumps([PACKAGED], indent=2),
    "package.jsonl": json.dumps(PACKAGED),
    "package.csv": table(PACKAGED),
    "package.tsv": "My messages\n\n" + table(PACKAGED, separator="\t"),
    "package-renamed.txt": table(PACKAGED, separator=";"),
    "package-from-excel.csv": f"id,timestamp,contents\n1.21307E+18,2024-03-01,{TEXT}\n",
    "exporter.json": json.dumps({"guild": {"id": "1"}, "messages": [EXPORTED]}),
    "exporter-renamed.txt": json.dumps({"guild": {"id": "1"}, "messages": [EXPORTED]}),
    "exporter-messages.jsonl": json.dumps(EXPORTED),
    "exporter.csv": f'AuthorID,Author,Date,Content,Attachments\n"1","ann","2024","{TEXT}",""\n',
    "exporter-old.csv": f'Author;Date;Content;Attachments;\n"ann#0042";"2019";"{TEXT}";"";\n',
    "exporter.txt": f"{'=' * 62}\nGuild: Raiders\nChannel: general\n{'=' * 62}\n\n{TEXT}\n",
    "exporter.html": f'<!DOCTYPE html>\n<div class="chatlog__content">{TEXT}</div>',
    "exporter-minified.html": f"<!DOCTYPE html><div id=m1 class=chatlog__message>{TEXT}</div>",
    "api.json": json.dumps([FROM_API]),
    "api.jsonl": json.dumps(FROM_API),
    "api.csv": table(FROM_API),
    "api-wrapped.json": json.dumps({"messages": [FROM_API]}),
    "api-events.log": json.dumps({"t": "MESSAGE_CREATE", "d": FROM_API}),
    "api-library.json": json.dumps([{"channelId": SNOWFLAKE, "content": TEXT}]),
    "review-trimmed.csv": table({"author": "ann (1)", "link": LINK, "text": TEXT}),
}
ORDINARY_FILES = {
    "mail.csv": f"id,timestamp,contents,attachments\n17,2024-03-01,{TEXT},\n",
    "tickets.csv": f"ID,Timestamp,Contents\n17,2024-03-01,{TEXT}\n",
    "blog.csv": f"Author,Date,Content,Attachments\nAnn Lee,2024-03-01,{TEXT},\n",
    "tweets.json": json.dumps([{"id": SNOWFLAKE, "timestamp": "2024", "content": TEXT}]),
    "videos.csv": table({"id": SNOWFLAKE, "channel_id": "UC4fQm9", "text": TEXT}),
    "telegram.jsonl": json.dumps({"channel_id": -1001234567890, "author": "ann", "text": TEXT}),
    "assistant.json": json.dumps({"messages": [{"role": "user", "content": TEXT}]}),
    "faq.csv": table({"text": TEXT, "link": LINK}),
    "forum.jsonl": json.dumps({"text": TEXT, "code": json.dumps(FROM_API)}),
    "forum.txt": f'{TEXT}\nmy bot got {json.dumps(FROM_API)}\nand <div class="chatlog__x">\n',
    "groups.csv": f"group,posts,score,text\n1,2,0.9,{TEXT}\n",
}


def save(folder, name, content, encoding="utf-8"):
    (folder / name).write_text(content, encoding, newline="")
    return folder / name


def assert_refused(path):
    with pytest.raises(InputError, match=r"Discord export.*rule 21"):
        training_texts([path], None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("name", DISCORD_FILES)
def test_discord_messages_are_searched_but_not_learned_from(tmp_path, name, encoding):
    path = save(tmp_path, name, DISCORD_FILES[name], encoding)
    assert_refused(path)
    assert any(TEXT in row.text for row in read_texts(path))


@pytest.mark.parametrize("name", ORDINARY_FILES)
def test_a_file_that_only_resembles_one_is_learned_from(tmp_path, name):
    assert TEXT in training_texts([save(tmp_path, name, ORDINARY_FILES[name])], None)


@pytest.mark.parametrize("command", [["train"], ["whiten", "--model", "no-such-model"]])
def test_a_data_package_makes_no_model(tmp_path, command):
    path = save(tmp_path, "messages.json", DISCORD_FILES["package.json"])
    with pytest.raises(SystemExit, match="rule 21"):
        main([*command, str(path), "--column", "Contents", "--out", str(tmp_path / "model")])
    assert not (tmp_path / "model").exists()


def test_filter_learns_nothing_from_a_data_package(tmp_path, capfd, monkeypatch):
    monkeypatch.delattr("gensim.models.Word2Vec")
    rows = [PACKAGED | {"Contents": text} for _, text in sentences(700)]
    path = save(tmp_path, "messages.json", json.dumps(rows))
    main(["filter", str(path), "--model", "light", "--like", "아파트 전세", "--top", "5"])
    assert len(json.loads(capfd.readouterr().out)) == 5


@pytest.mark.parametrize(
    ("command", "output"),
    [
        (["groups", "--csv"], "out.csv"),
        (["groups", "--json"], "out.json"),
        (["filter", "--like", TEXT, "--top", "1"], "out.csv"),
        (["filter", "--like", TEXT, "--top", "1", "--json"], "out.json"),
        (["search", TEXT, "--json", "--from"], "out.json"),
    ],
)
def test_output_is_refused_only_if_its_input_was(tmp_path, capfd, command, output):
    def output_for(row):
        main([*command, str(save(tmp_path, "in.csv", table(row, row))), "--model", "light"])
        return save(tmp_path, output, capfd.readouterr().out)

    assert_refused(output_for(PACKAGED))
    assert TEXT in training_texts([output_for({"id": 1, "text": TEXT})], None)


@pytest.mark.parametrize("command", ["s2v review groups", "s2v review replay", "mydata export"])
async def test_the_bots_own_files_are_refused(world, tmp_path, command):
    for author in (world.alice, world.bob, world.member("carol"), world.manager):
        world.history(world.general, author, SPAM)
    await world.index()
    (attachment,) = (await world.slash(world.manager, command)).attachments
    path = tmp_path / attachment.filename
    path.write_bytes(await attachment.read())
    assert_refused(path)


@pytest.mark.parametrize("write", [as_table, as_markdown])
def test_exported_answers_are_from_discord_unless_staff_wrote_them_all(write):
    def exported(link):
        content, _ = write([FaqEntry(1, "where is the shop?", "in town", link)], 10_000)
        return content.decode("utf-8-sig")

    assert is_from_discord(exported("https://discord.com/channels/1/2/3"))
    assert not is_from_discord(exported(""))
