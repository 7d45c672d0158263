"""`web`, over real HTTP: the command, its guards, and the data of its views."""

import fcntl
import json
import os
import pty
import re
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest

OLD, NEW = "reports are long", "reports are short"


class Served:
    def __init__(self, process, url):
        self.process, self.url = process, url
        self.port = int(re.fullmatch(r"http://127\.0\.0\.1:(\d+)/", url)[1])
        self.origin = url.removesuffix("/")

    def send(self, path, headers=(), method="GET", body=None):
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, body, dict(headers))
            response = connection.getresponse()
            response.text = response.read().decode()
            return response

    def reply(self, view, **parameters):
        return json.loads(self.send(f"/data/{view}?{urlencode(parameters)}").text)

    def data(self, view, **parameters):
        reply = self.reply(view, **parameters)
        assert "error" not in reply, reply
        return reply["data"]

    def post(self, body, **changed):
        headers = {"Origin": self.origin, "Content-Type": "application/json"}
        headers |= {name.replace("_", "-"): value for name, value in changed.items()}
        return self.send("/answer", {name: value for name, value in headers.items() if value}, "POST", body)


@contextmanager
def serving(place, *flags, stop=signal.SIGTERM):
    """Whatever a test asks of the server, it must end well and have had nothing to say."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    with subprocess.Popen(["gitmem", "web", "--port", "0", *flags], cwd=place.root, text=True, **pipes) as process:
        try:
            yield Served(process, process.stdout.readline().strip() or pytest.fail(process.stderr.read()))
        finally:
            process.send_signal(stop)
        assert (*process.communicate(), process.returncode) == ("", "", 0)


def write_entry(place, name, text, **fields):
    header = "".join(f"{key}: {json.dumps(value)}\n" for key, value in ({"kind": "fact"} | fields).items())
    return place.write(f"bank/entries/2026/01/{name}.md", f"---\n{header}---\n{text}\n")


def write_story(place):
    place.write("memory/2026-01-05.md", "# Monday\n\n- Decision(db:engine): Use MySQL.\n\nThe walrus was loud.\n")
    place.write("memory/2026-01-09.md", "- Fact(person:ana:city): Ana lives in Porto.\n")
    place.commit()
    place.day(20, "Decision(db:engine): Use Postgres.", "Fact(person:ana:city): Ana lives in Oslo.")


def raise_a_question(place, model):
    place.day(1, f"Preference(report:form): {OLD}")
    place.day(2, NEW)
    model.keeps = {NEW: {"subject": "report:form"}}
    place.memory.consolidate(apply=True)
    (question,) = place.memory.review()
    return question.id


def texts(entries):
    return [entry["text"] for entry in entries]


def test_it_listens_on_loopback_only_and_a_taken_port_is_one_line(ws):
    with serving(ws, stop=signal.SIGINT) as served:
        assert "<title>gitmem</title>" in served.send("/").text
        with socket.socket() as beside:  # the port would be taken here too, if it listened on every address
            beside.bind(("127.0.0.2", served.port))
        second = ws.gitmem("web", "--port", str(served.port), ok=False)
    assert (second.returncode, second.stdout) == (1, "")
    assert re.fullmatch(rf"gitmem: port {served.port} is in use; .*--port 0.*\n", second.stderr)


def test_a_second_ctrl_c_ends_it_quietly_in_the_middle_of_a_request(ws):
    with open(ws.root / ".memory/catalog.lock", "ab") as lock, serving(ws) as served:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with closing(HTTPConnection("127.0.0.1", served.port)) as waiting:
            waiting.request("GET", "/data/beliefs")
            assert served.data("about")["name"] == "work"  # one request that waits holds up no other
            for _ in range(100):
                served.process.send_signal(signal.SIGINT)
                with suppress(subprocess.TimeoutExpired):
                    served.process.wait(0.2)
            assert served.process.poll() is not None


def test_it_needs_a_workspace(at):
    done = at("empty").gitmem("web", "--port", "0", ok=False)
    assert (done.stdout, "run `gitmem init`" in done.stderr) == ("", True)


def test_a_browser_is_opened_at_a_terminal_only(ws, tmp_path, monkeypatch):
    os.mkfifo(opened := tmp_path / "opened")
    monkeypatch.setenv("BROWSER", str(ws.root / ws.write("browser", f'#!/bin/sh\necho "$1" > {opened}\n', True)))
    with serving(ws) as served:
        assert served.send("/").status == 200
    ours, theirs = pty.openpty()
    with subprocess.Popen(["gitmem", "web", "--port", "0"], cwd=ws.root, stdin=theirs, stdout=theirs) as process:
        os.close(theirs)
        try:
            with open(ours) as terminal:
                assert terminal.readline() == opened.read_text()
        finally:
            process.terminate()


def test_other_sites_are_refused_and_every_reply_is_locked_down(ws):
    with serving(ws) as served:
        here, paths = f"localhost:{served.port}", ["/", "/static/main.js", "/data/beliefs"]
        foreign = [
            {"Host": f"rebound.example:{served.port}"},
            {"Host": f"{here}.rebound.example"},
            {"Host": "127.0.0.1"},
            {"Host": "localhost:1"},
            {"Origin": "https://other.example"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": "null"},
        ]
        refused = [served.send(path, headers) for path in [*paths, "/answer", "/none"] for headers in foreign]
        refused += [served.send("/data/beliefs", {"Sec-Fetch-Site": site}) for site in ("cross-site", "same-site")]
        own = {"Host": here, "Origin": f"http://{here}", "Sec-Fetch-Site": "same-origin"}
        taken = [served.send(path, own) for path in paths] + [served.send("/", {"Sec-Fetch-Site": "cross-site"})]
        missing = [served.send(path) for path in ("/none", "/data/none", "/data/answer", "/data/beliefs/")]
    assert [{reply.status for reply in replies} for replies in (refused, taken, missing)] == [{403}, {200}, {404}]
    for reply in refused + taken + missing:
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert (reply.headers["X-Content-Type-Options"], reply.headers["Cache-Control"]) == ("nosniff", "no-store")
        assert "Access-Control-Allow-Origin" not in reply.headers


def test_only_the_page_and_memory_files_can_be_read(ws, tmp_path):
    (outside := tmp_path / "outside.md").write_text("walrus\n")
    (ws.root / "memory/link.md").symlink_to(outside)
    ws.write("notes.txt", "walrus\n")
    ws.write("memory/keys.md", "token: ghp_" + "a1B2c3D4e5F6" * 3 + "\n")
    with serving(ws) as served:
        for name in ("../app.py", "..%2fapp.py", "%2e%2e/app.py", str(outside), "views", "", "main.js%00"):
            assert served.send(f"/static/{name}").status == 404, name
        paths = ["../outside.md", "memory/../../outside.md", outside, "memory/link.md", "notes.txt", ".git/config"]
        for path in [*paths, "memory/a\0.md", "memory/none.md", "memory/" + "x" * 5000 + ".md"]:
            reply = served.reply("file", path=path)
            assert set(reply) == {"error", "warnings"} and "walrus" not in reply["error"], path
        assert served.data("file", path="memory/keys.md")["lines"] == ["token: [redacted]"]


def test_a_bad_parameter_is_a_clear_message(ws):
    cases = {
        "beliefs?as_of=soon": "'soon' is not a date",
        "beliefs?kind=rumour": "the kind must be one of",
        "beliefs?page=0": "`page` must be a number",
        "subjects?page=" + "9" * 5000: "`page` must be a number",
        "subjects?order=size": "`order` must be one of",
        "search?q=x&by=magic": "`by` must be one of",
        "search?q=" + "x" * 2001: "longer than the limit",
        "timeline": "lacks `subject`",
        "timeline?subject=db&as_of=2026-13-01": "is not a date",
        "entry?id=0123abcd": "there is no entry",
        "entities?group=pets": "`group` must be one of",
        "file?path=MEMORY.md&line=-1": "`line` must be a number",
    }
    with serving(ws) as served:
        for address, message in cases.items():
            reply = served.send(f"/data/{address}")
            assert reply.status == 400 and message in json.loads(reply.text)["error"], address
        for address in ("search?q=%00%ff(%22", "timeline?subject=%ed%a0%80%00", "entity?key=../%00", "review?page=7"):
            reply = served.send(f"/data/{address}")
            assert (reply.status, json.loads(reply.text)["warnings"]) == (200, []), address


def test_an_answer_must_come_from_the_page_and_is_committed(labelled, model):
    body = json.dumps({"id": raise_a_question(labelled, model), "answer": "replace"})
    before = labelled.head()
    with serving(labelled, "--read-only") as served:
        assert (served.post(body).status, served.data("review")["read_only"]) == (403, True)
    with serving(labelled) as served:
        refusals = [
            (403, served.post(body, Origin=None)),
            (403, served.post(body, Origin="null")),
            (403, served.post(body, Origin="https://other.example")),
            (403, served.post(body, Sec_Fetch_Site="cross-site")),
            (415, served.post(body, Content_Type="text/plain")),
            (413, served.post(body + " " * 1000)),
            (405, served.send("/answer")),
            *((400, served.post(bad)) for bad in ("{", "[]", "[" * 500, b"\xff", '{"id": 1}', "{}")),
            (400, served.post(body.replace("replace", "perhaps"))),
        ]
        assert [reply.status for _, reply in refusals] == [status for status, _ in refusals]
        assert labelled.head() == before
        assert json.loads(served.post(body).text)["data"] == {"commit": labelled.head()}
        assert "no open question" in served.post(body).text
    assert labelled.states() == [(OLD, "superseded"), (NEW, "active")]


def test_a_day_applies_to_beliefs_search_and_entities_and_searches_are_not_counted(labelled):
    write_story(labelled)
    with serving(labelled) as served:

        def seen(**day):
            return [
                texts(served.data("beliefs", **day)["active"]["items"]),
                texts(served.data("search", q="mysql", **day)["hits"]),
                [
                    (entry["text"], entry["status"])
                    for entry in served.data("entity", key="people/ana", **day)[1]["items"]
                ],
                [entity["key"] for entity in served.data("entities", **day)["people"]["items"]],
                [topic["latest"]["text"] for topic in served.data("subjects", q="ENGINE", **day)["items"]],
                [span["held"] for span in served.data("timeline", subject="db:engine", **day)["spans"]],
            ]

        assert seen(as_of="2026-01-06") == [["Use MySQL."], ["Use MySQL."], [], [], ["Use MySQL."], [True, False]]
        assert seen(as_of="2026-01-19")[2] == [("Ana lives in Porto.", "active")]
        assert seen() == [
            ["Use Postgres.", "Ana lives in Oslo."],
            ["Use Postgres."],
            [("Ana lives in Oslo.", "active"), ("Ana lives in Porto.", "superseded")],
            ["people/ana"],
            ["Use Postgres."],
            [False, True],
        ]
    labelled.memory.search("oslo")
    with closing(sqlite3.connect(labelled.root / ".memory/access.sqlite")) as counts:
        assert counts.execute("SELECT sum(access_count) FROM access_metrics").fetchone() == (1,)


def test_a_bar_ends_where_its_entry_stopped_holding(labelled):
    def write(name, day, **fields):
        write_entry(labelled, name, name, subject=f"bar:{name}", valid_from=f"2026-01-0{day}", **fields)

    write("expired", 1, expires="2026-01-31")
    write("retracted", 2, status="retracted")
    write("deleted", 3)
    write("lasting", 4, expires="9999-12-31")
    write("closed", 5, status="superseded")
    write("imported", 6, id="entry:old", origin="import", valid_until="2026-03-01", superseded_by="entry:new")
    write("successor", 7, id="entry:new", supersedes="entry:old")
    labelled.edit("bank/entries/2026/01/imported.md", "kind:", "status: superseded\nkind:")
    labelled.commit()
    labelled.git("rm", "-q", "bank/entries/2026/01/deleted.md")
    labelled.commit()
    with serving(labelled) as served:
        spans = served.data("timeline", subject="bar")["spans"]
    assert [(span["entry"]["text"], span["start"], span["end"], span["held"]) for span in spans] == [
        ("expired", "2026-01-01", "2026-02-01", False),
        ("retracted", "2026-01-02", "2026-01-02", False),
        ("deleted", "2026-01-03", "2026-01-03", False),
        ("lasting", "2026-01-04", None, True),
        ("closed", "2026-01-05", "2026-01-05", False),
        ("imported", "2026-01-06", "2026-01-07", False),
        ("successor", "2026-01-07", None, True),
    ]


def test_long_lists_and_files_come_in_parts(labelled):
    for number in range(105):
        write_entry(labelled, f"n{number}", f"walrus {number}", subject=f"herd:{number}", importance=number / 200)
    write_entry(labelled, "pinned", "pinned", importance=0, pinned=True)
    labelled.write("memory/long.md", "x" * 9000 + "\n" + "".join(f"line {number}\n" for number in range(2, 301)))
    with serving(labelled) as served:
        first, last = (served.data("beliefs", page=number)["active"] for number in (1, 99))
        assert (texts(first["items"][:2]), len(first["items"]), first["total"]) == (["pinned", "walrus 104"], 40, 106)
        assert (last["number"], last["first"], texts(last["items"])[-1]) == (3, 81, "walrus 0")
        timeline, found = served.data("timeline", subject="herd"), served.data("search", q="walrus")
        assert (len(timeline["spans"]), timeline["is_cut"], len(found["hits"]), found["is_cut"]) == (
            100,
            True,
            50,
            True,
        )
        top, middle, end = (served.data("file", path="memory/long.md", line=line) for line in (1, 150, 999))
    assert (len(top["lines"][0]), top["earlier"], top["later"]) == (5001, None, 121)
    assert (middle["lines"][0], middle["earlier"], middle["later"]) == ("line 140", 20, 260)
    assert (end["lines"][-1], end["later"]) == ("line 300", None)


def test_the_search_goes_by_meaning_once_there_are_vectors(labelled, endpoint):
    labelled.day(5, "Decision(db:engine): Use Postgres.")
    with serving(labelled) as served:
        assert served.data("search", q="postgres")["by"] == "words"
        assert "keywords alone" in served.reply("search", q="postgres", by="meaning")["warnings"][0]
        labelled.memory.embed()
        sent = len(endpoint.requests)
        assert served.data("search", q="postgres", by="words")["has_vectors"] and len(endpoint.requests) == sent
        found = served.data("search", q="postgres")
    assert (found["by"], texts(found["hits"])[0], len(endpoint.requests) > sent) == ("meaning", "Use Postgres.", True)
