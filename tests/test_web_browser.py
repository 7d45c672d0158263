"""The page, in real Chromium."""

import os
import re
import shutil
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright
from test_web import NEW, OLD, raise_a_question, serving, write_entry, write_story

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (chromium := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no chromium on PATH, and CHROMIUM is not set")
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("browser"))}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*OFFLINE, "--disable-gpu"], env=env)


@contextmanager
def visiting(browser, place, *flags, errors=(), **options):
    """Whatever a test does, the page must ask no other origin, open no dialog, and log only the `errors` expected."""
    asked, logged = [], []
    with serving(place, *flags) as served, browser.new_context(base_url=served.url, **options) as context:
        page = context.new_page()
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda message: logged.append(message.text))
        page.on("pageerror", lambda error: logged.append(str(error)))
        page.on("dialog", lambda dialog: (logged.append(dialog.message), dialog.dismiss()))
        page.served = served
        yield page
    assert [url for url in asked if not url.startswith((served.url, "data:"))] == []  # that is the date field's icon
    assert [line for line in logged if not any(expected in line for expected in errors)] == []


def visit(page, view, **parameters):
    page.goto("about:blank")  # so that nothing of the view before can be taken for this one
    page.goto(f"/#/{view}?{urlencode(parameters)}")
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def follow(page, name, title):
    page.get_by_role("link", name=name).first.click()
    expect(page.locator("h1")).to_contain_text(title)


def test_from_a_belief_to_its_timeline_and_source_and_back(browser, labelled):
    write_story(labelled)
    with visiting(browser, labelled, timezone_id="Pacific/Honolulu") as page:
        page.goto("/")
        expect(page.locator(".believed .text")).to_have_text(["Use Postgres.", "Ana lives in Oslo."])
        expect(page.locator(".lately .related .text")).to_have_text(["Ana lives in Porto.", "Use MySQL."])
        page.get_by_role("link", name="1 Facts").click()
        expect(page.locator(".believed .text")).to_have_text(["Ana lives in Oslo."])

        follow(page, "Subjects", "Subjects")
        page.get_by_label("Name").fill("db")
        page.keyboard.press("Enter")
        expect(page.locator(".subjects li")).to_contain_text(["db:engine2 entries"])
        follow(page, "db:engine", "db:engine")
        old = page.get_by_role("img", name="superseded: from 5 Jan 2026 to 20 Jan 2026").bounding_box()
        new = page.get_by_role("img", name="active: from 20 Jan 2026").bounding_box()
        ticks = [page.locator(".axis").get_by_text(day, exact=True).bounding_box() for day in ("5 Jan", "12 Jan")]
        start, week_later = (tick["x"] + tick["width"] / 2 for tick in ticks)
        end = start + (week_later - start) * 15 / 7
        assert [old["x"], old["x"] + old["width"], new["x"]] == pytest.approx([start, end, end], abs=1)
        second, first = labelled.git("log", "-2", "--format=%h", "--abbrev=7").split()
        commits = [f"{second}added", f"{first}added", f"{second}superseded"]
        expect(page.locator(".commits li")).to_have_text([re.compile(f"{c}.*Test Author") for c in commits])

        follow(page, "Use MySQL.", "Decision superseded")
        expect(page.locator("mark")).to_have_text("- Decision(db:engine): Use MySQL.")
        expect(page.locator(".excerpt")).to_contain_text("The walrus was loud.")
        follow(page, "memory/2026-01-05.md:3", "memory/2026-01-05.md")
        expect(page.locator("mark")).to_have_text("- Decision(db:engine): Use MySQL.")
        page.go_back()
        page.go_back()
        expect(page).to_have_title("db:engine · work · gitmem")


def test_search_and_the_day_by_keyboard(browser, labelled):
    write_story(labelled)
    with visiting(browser, labelled) as page:
        visit(page, "beliefs")
        page.keyboard.type("/mysql walrus\n")
        found = page.locator(".list > li > .text")
        expect(found.filter(has_text="walrus")).to_be_visible()
        assert set(found.all_inner_texts()) == {"Use Postgres.", "The walrus was loud."}
        page.get_by_label("Kind").select_option("decision")
        expect(found).to_have_text(["Use Postgres."])
        page.get_by_label("Include replaced").press("Space")
        expect(page.locator(".list li:has(.badge.superseded)")).to_contain_text("nowUse Postgres.")
        expect(page.get_by_label("Include replaced")).to_be_focused()

        page.get_by_label("As of").fill("2026-01-10")
        expect(found).to_have_text(["Use MySQL."])
        expect(page.get_by_role("status")).to_contain_text("what held on 10 Jan 2026")
        page.get_by_role("link", name="Entities").press("Enter")
        expect(page.get_by_role("heading", name="Entities")).to_be_focused()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(found).to_have_text(["Ana lives in Porto."])
        page.get_by_role("link", name="Back to today").click()
        expect(found).to_have_text(["Ana lives in Oslo.", "Ana lives in Porto."])
        expect(page.locator("main h2")).to_have_text(["Facts", "No longer held"])
        expect(page.get_by_label("As of")).to_have_value("")


def test_answering_a_question(browser, labelled, model):
    raise_a_question(labelled, model)
    with visiting(browser, labelled, "--read-only") as page:
        visit(page, "review")
        expect(page.locator(".pair .text")).to_have_text([OLD, NEW])
        expect(page.locator("main button")).to_have_count(0)
    with visiting(browser, labelled, errors=["status of 400"]) as page:
        visit(page, "review")
        expect(page.locator("#questions")).to_have_text("1")
        labelled.write(".git/MERGE_HEAD", labelled.head())
        page.get_by_role("button", name="Both hold").click()
        expect(page.get_by_role("status")).to_contain_text("A merge is in progress")
        (labelled.root / ".git/MERGE_HEAD").unlink()
        page.get_by_role("button", name="Newer replaces older").click()
        expect(page.locator("main")).to_contain_text("Nothing to review")
        expect(page.get_by_role("status")).to_contain_text(f"Committed as {labelled.head()[:7]}")
        expect(page.locator("#questions")).to_be_hidden()
    assert labelled.states() == [(OLD, "superseded"), (NEW, "active")]


def test_hostile_text_stays_text_and_fits_a_phone(browser, labelled):
    text = f"walrus {MARKUP} [a](javascript:alert(3)) \u202egnp.exe \x1b[2J \U000e0041 {'w' * 200}"
    subject, path = "person:<svg/onload=alert(4)>&a=#b:x", "memory/<img src=y onerror=alert(5)>\u200f.md"
    fields = {"subject": subject, "tags": [MARKUP], "project": MARKUP, "source_path": path, "source_line": 3}
    write_entry(labelled, "hostile", text, id="entry:0123456789abcdef", **fields)
    labelled.write(path, f"# {MARKUP}\n\nSo {text}\n")
    labelled.commit(env={"GIT_AUTHOR_NAME": "Eve &lt;b&gt; \u202eevil"})
    labelled.write("bank/entries/<img src=z>.md", "---\nkind: <img src=z>\n---\nx\n")
    shown = f"{MARKUP} [a](javascript:alert(3)) U+202Egnp.exe U+001B[2J U+E0041"
    views = [
        ("beliefs", {}, [shown, subject]),
        ("search", {"q": f"walrus {MARKUP}"}, [shown, "<img src=y onerror=alert(5)>U+200F.md:3"]),
        ("subjects", {}, [shown, subject]),
        ("timeline", {"subject": subject}, [shown, subject, "Eve &lt;b&gt; U+202Eevil"]),
        ("entry", {"id": "0123456789abcdef"}, [shown, f"Project{MARKUP}", f"Tags{MARKUP}"]),
        ("file", {"path": path}, [shown]),
        ("entities", {}, [MARKUP, "<svg/onload=alert(4)>&a=#b"]),
        ("health", {}, ["bank/entries/<img src=z>.md"]),
    ]
    with visiting(browser, labelled, viewport={"width": 340, "height": 700}, color_scheme="dark") as page:
        for view, parameters, expected in views:
            visit(page, view, **parameters)
            content = page.locator("main").text_content()
            assert [part for part in expected if part not in content] == [], view
            assert not re.search("[\u202e\u200f\x1b\U000e0041]", page.content()), view
            assert page.locator(":is(main, #messages) :is(img, script, svg, a:not([href^='#/']))").count() == 0, view
            assert page.locator("html").evaluate("html => html.scrollWidth <= html.clientWidth"), view
        visit(page, "entities")
        follow(page, "<svg/onload", "<svg/onload=alert(4)>&a=#b")
        follow(page, subject, subject)
        expect(page.locator("body")).to_have_css("background-color", "rgb(21, 24, 22)")


def test_an_empty_memory_says_what_to_do_and_trouble_is_never_hidden(browser, ws):
    with visiting(browser, ws, errors=["status of 400", "ERR_CONNECTION_REFUSED"]) as page:
        visit(page, "beliefs")
        expect(page.locator(".empty")).to_contain_text("gitmem note")
        tabs = {"Subjects": "No subjects yet", "Entities": "No entities yet", "Health": "all is well"}
        for tab, said in tabs.items():
            follow(page, tab, tab)
            expect(page.locator("main")).to_contain_text(said)

        ws.write("bank/entries/broken.md", "---\nkind: [\n---\nwalrus\n")
        page.get_by_role("searchbox").fill("walrus")
        page.keyboard.press("Enter")
        expect(page.locator(".empty")).to_contain_text("Nothing found")
        expect(page.locator(".warning")).to_contain_text("1 file left out, such as bank/entries/broken.md")
        follow(page, "Health", "needs attention")
        expect(page.locator(".list")).to_contain_text("bank/entries/broken.md")

        for address, said in {"constructor": "no such view", "beliefs?as_of=soon": "'soon' is not a date"}.items():
            page.goto(f"/#/{address}")
            expect(page.get_by_role("alert")).to_contain_text(said)
        page.served.process.terminate()
        page.served.process.wait()
        page.get_by_role("button", name="Try again").click()
        expect(page.get_by_role("alert")).to_contain_text("is gitmem web still running?")


def test_paging_and_back_to_the_same_place(browser, labelled):
    for number in range(45):
        write_entry(labelled, f"n{number}", f"walrus {number}", importance=number / 100)
    with visiting(browser, labelled) as page:
        visit(page, "beliefs")
        expect(page.locator(".pager")).to_contain_text("1 to 40 of 45")
        page.get_by_role("link", name="Next").click()
        expect(page.locator(".believed .text")).to_have_text([f"walrus {number}" for number in range(4, -1, -1)])
        expect(page.locator("h1")).to_be_in_viewport()
        page.go_back()
        expect(page.get_by_role("link", name="Next")).to_be_in_viewport()
