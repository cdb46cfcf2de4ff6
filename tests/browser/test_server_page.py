"""The server's two pages."""

import json

import pytest
from selenium.webdriver import Keys

from tests.browser.samples import HOSTILE
from tests.server.conftest import wait_for

pytestmark = pytest.mark.filterwarnings("ignore:This model")
TEXT = "Bank of Velmora fell"


def visit(tab, client, path="/"):
    tab.open(f"http://127.0.0.1:{client.port}{path}")


def send(tab, text):
    tab.fill("#text", text)
    tab.click("#send")


def kept_text(tab):
    return tab.find("#text").get_property("value")


def test_a_person_pastes_a_text_filters_its_mentions_and_gets_the_json(tab, serve, tmp_path):
    client = serve()
    visit(tab, client)
    assert tab.driver.title == "Find mentions · nnertk"
    assert tab.text("#about") == "This model finds GPE, ORG, PER."
    send(tab, TEXT)
    tab.wait_for_text("#status", "Found 2 mentions.")
    assert tab.labels("button.tag") == ["ORG", "GPE"]
    tab.click('button[data-type="GPE"]')
    assert tab.labels() == ["GPE"]
    tab.fill(".slider input", 1)
    assert "that score 1.00 or more" in tab.text(".summary")
    assert tab.texts(".words") == [TEXT]

    text = f"\n{TEXT}\n\n</textarea>{HOSTILE} Zoë + 100%25 = a&token=b \x1b"
    tab.fill("#text", text)
    tab.find("#text").send_keys(Keys.CONTROL, Keys.ENTER)
    tab.wait_for_text(".words", "Zoë")
    (expected,) = client("/predict", {"texts": [text]})[1]["records"]
    assert json.loads(tab.find("#json pre").get_property("textContent")) == expected
    tab.driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    tab.click("#download")
    saved = tmp_path / "mentions.json"
    wait_for(lambda: saved.exists() and saved.stat().st_size)
    assert json.loads(saved.read_bytes()) == expected
    tab.click("#copy")
    tab.wait_for_text("#copy", "Copied")
    assert tab.run("return [document.scripts.length, document.images.length]") == [1, 0]


def test_the_text_outlives_a_limit_a_reload_and_the_server(tab, serve):
    client = serve(max_bytes=300)
    visit(tab, client)
    pages_visited = tab.run("return history.length")
    send(tab, "قال " * 40)
    tab.wait_for_text("#status", "Found")
    send(tab, TEXT * 20)
    tab.wait_for_text("#failure", "past this server's limit of 300")
    assert kept_text(tab) == TEXT * 20

    # No page was posted, so neither this nor Back has a form to send again.
    assert tab.run("return history.length") == pages_visited
    tab.driver.refresh()
    assert kept_text(tab) == TEXT * 20
    assert tab.texts(".words") == []

    client.server.should_exit = True
    wait_for(lambda: not any(server.is_serving() for server in client.server.servers))
    send(tab, TEXT)
    tab.wait_for_text("#failure", "The server did not answer.")
    assert kept_text(tab) == TEXT


def test_the_page_shows_progress_can_cancel_and_tells_of_a_fault(tab, serve, gate):
    visit(tab, serve())
    send(tab, TEXT)
    assert len(tab.boxes("progress")) == 1
    assert tab.text("#status") == "Finding mentions…"
    tab.click("#cancel")
    assert tab.text("#status") == "Cancelled."
    assert tab.boxes("progress") == []
    gate.open()
    send(tab, "faulty")
    tab.wait_for_text("#failure", "Tagging failed.")
    assert kept_text(tab) == "faulty"


def test_a_token_with_a_trailing_space_lists_the_types_and_is_not_stored(tab, serve):
    visit(tab, serve(token="sesame"))
    assert "GPE" not in tab.text("#about")
    tab.find("#token").send_keys("sesam", Keys.TAB)
    tab.wait_for_text("#failure", "The token is missing or wrong.")
    tab.find("#token").send_keys("e ", Keys.TAB)
    tab.wait_for_text("#about", "This model finds GPE, ORG, PER.")
    send(tab, TEXT)
    tab.wait_for_text("#status", "Found 2 mentions.")
    assert tab.text("#failure") == ""
    assert tab.run("return Object.values(sessionStorage)") == [TEXT]


def test_the_form_works_with_scripts_off(tab, serve):
    tab.allow_scripts(False)
    visit(tab, serve(max_bytes=300))
    tab.find("#text").send_keys("a" * 300)
    tab.click("#send")
    tab.wait_for_text("#failure", "past the limit of 300 bytes")
    tab.driver.back()
    assert kept_text(tab) == "a" * 300
    text = f"\n{TEXT}\n\n</textarea>\x1b"
    send(tab, text)
    tab.wait_for_text(".mentions", "Velmora GPE")
    assert kept_text(tab) == text


def test_both_pages_need_no_other_file_fit_a_phone_and_pass_axe(tab, serve):
    client = serve(token="sesame")
    for path in ("/docs", "/"):
        visit(tab, client, path)
        assert tab.run("return performance.getEntriesByType('resource').length") == 0
        if path == "/docs":
            assert tab.text(".route h2").startswith("POST /predict needs the token")
            assert "min_score" in tab.texts(".fields dt")
        else:
            tab.fill("#token", "sesame")
            send(tab, TEXT)
            tab.wait_for_text("#status", "Found")
            tab.click("#json summary")
        for theme, width in (("light", 1000), ("dark", 320)):
            tab.set_theme(theme)
            tab.resize(width)
            assert tab.accessibility_faults() == []
            assert tab.page_width() <= width
