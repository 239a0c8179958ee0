"""`s2v serve`, as JSON and in headless Chromium."""

import shutil
import subprocess
import sys

import aiohttp
import pytest
from playwright.sync_api import expect, sync_playwright

from s2v_bot.page.server import MAX_BYTES, MAX_CHARACTERS, serving

A, B = "옷이랑 잘 어울려요", "모자가 어울리네요"
MARKUP = "<img src=x onerror=alert(1)> 서버 접속이 자꾸 끊겨요"
CHAT = f"[<b>길동</b>] [오후 8:10] {MARKUP}\n[Ann] [8:11 PM] how do I get a refund?\n"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "words.vec").write_text("2 2\n옷이랑 1 0\n<img/src=x> 1 1\n", "utf-8")
    (folder / "chat.txt").write_text(CHAT, "utf-8")
    command = [sys.executable, "-m", "s2v_bot", "serve", "--port", "0", "--from", "chat.txt"]
    command += ["--model", "light", "--model", "words.vec"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().split()[1]
        server.terminate()
    assert {path.name for path in folder.iterdir()} == {"words.vec", "chat.txt"}


async def ask(address, method="POST", call="compare", **options):
    async with aiohttp.request(method, f"{address}api/{call}", **options) as response:
        return response.status, await response.json()


async def test_the_comparison_comes_as_json_on_loopback(address, light):
    assert address.startswith("http://127.0.0.1:")
    status, answer = await ask(address, json={"a": A, "b": B})
    assert (status, answer) == await ask(address, "GET", params={"a": A, "b": B})
    assert answer["b"]["morphemes"] == ["모자", "가", "어울리", "네요"]
    assert answer["models"][0]["score"] == pytest.approx(light.similarity(A, B))
    assert len(answer["models"][0]["nearest"]["옷"]) == 5
    assert answer["models"][1]["unread"] == ["b"]


async def test_a_search_comes_as_json(address):
    _, answer = await ask(address, call="search", json={"text": "refund"})
    [match] = answer["matches"]
    assert (match["text"], match["author"]) == ("how do I get a refund?", "Ann")
    assert (await ask(address, "GET", "search", params={"text": "refund"}))[1] == answer
    status, answer = await ask(address, call="search", json={"text": "😀"})
    assert (status, "no letters" in answer["error"]) == (422, True)


async def test_without_files_a_search_says_how_to_get_one(light):
    async with serving({"light": light}, None, "127.0.0.1", 0) as address:
        status, answer = await ask(address, call="search", json={"text": "refund"})
    assert (status, "--from" in answer["error"]) == (404, True)


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"json": {"a": "\ud800\0", "b": ""}}, 200),
        ({"json": {"a": "a" * (MAX_CHARACTERS + 1), "b": B}}, 413),
        ({"data": b" " * (MAX_BYTES + 1)}, 413),
        ({"json": {"a": 1, "b": B}}, 400),
        ({"json": []}, 400),
        ({"data": b"[" * 100_000}, 400),
        ({"data": b"\xff"}, 400),
        ({"json": {"a": A, "b": B}, "headers": {"Host": "elsewhere.example"}}, 403),
    ],
    ids=range(8),
)
async def test_an_odd_request_gets_an_answer_or_a_reason(address, options, status):
    found, answer = await ask(address, **options)
    assert (found, "error" in answer) == (status, status != 200)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_works_in_a_browser_and_asks_for_nothing_elsewhere(address, light):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(locale="en-US")
        requested, errors = [], []
        page.on("request", lambda request: requested.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        page.get_by_label("Sentence A").fill(A)
        page.get_by_label("Sentence B").fill(B)
        page.keyboard.press("Enter")
        expect(page.locator(".score")).to_have_text([f"{light.similarity(A, B):.2f}", "0.00"])
        expect(page.locator("#morphemes-b li")).to_have_text(["모자", "가", "어울리", "네요"])
        expect(page.locator(".matched").first).to_contain_text("어울리")
        expect(page.locator("dd").last).to_have_text("<img/src=x>")
        assert page.locator("img").count() == 0
    assert not errors
    assert all(url.startswith(address) for url in requested)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_searches_the_file_in_the_browsers_language_or_the_chosen_one(address):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(locale="ko-KR")
        page.goto(address)
        page.get_by_label("chat.txt의 글 2개").fill("서버 접속 끊김")
        page.keyboard.press("Enter")
        expect(page.locator("#matches .text")).to_have_text([MARKUP])
        expect(page.locator(".origin")).to_have_text("<b>길동</b> · 오후 8:10 · chat.txt")
        page.locator("#query").fill("😀")
        page.get_by_role("button", name="검색").click()
        expect(page.locator("#search .problem")).to_contain_text("글자나 숫자")

        page.get_by_role("link", name="English").click()
        page.get_by_label("Texts in chat.txt: 2").fill("quantum chromodynamics")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_have_text("Nothing similar found.")
