"""Text and its mentions, on the page of `show` and in a notebook."""

import pytest
from selenium.webdriver import Keys

import nnertk
from tests.browser.samples import GOLD, HOSTILE, NEWS, PREDICTED, marked
from tests.helpers import write_jsonl
from tests.server.conftest import wait_for

LONG_WORD = "فاستسقيناكموهاوبالمستشفيات"
ARABIC = f"قالت صحيفة New York Times إن رئيس الجامعة\u200f زار {LONG_WORD} غدا"


def show(tab, *records):
    tab.open_html(nnertk.show(records).html)


def assert_under(bars, words):
    """Each bar is as wide as its run of words, and in one of the first three lanes under it."""
    assert len(bars) == len(words)
    for bar, run in zip(bars, words, strict=True):
        assert (bar.left, bar.right) == pytest.approx((run.left, run.right), abs=1)
        assert -3 < bar.top - run.bottom < 56


def test_mixed_arabic_and_english_keep_their_order_and_their_joins(tab):
    show(tab, marked(ARABIC))
    (unmarked,) = tab.boxes_of_words(LONG_WORD)
    show(tab, marked(ARABIC, ("New York", "GPE"), ("المستشفيات", "FAC"), ("رئيس الجامعة", "PER")))
    from_the_left = ["إن", "New", "York", "Times", "صحيفة", "قالت"]
    lefts = [tab.boxes_of_words(word)[0].left for word in from_the_left]
    assert lefts == sorted(lefts)
    assert tab.boxes_of_words(LONG_WORD)[0].left == unmarked.left
    assert tab.run("return document.querySelector('.words').childNodes.length") == 1
    assert tab.text(".words") == ARABIC
    for words in ("New York", "المستشفيات", "رئيس الجامعة"):
        assert_under(*tab.bars_and_words(words))


def test_a_phrase_can_be_found_and_a_passage_copied(tab):
    tab.resize(390)
    show(tab, NEWS)
    assert tab.run("return window.find('Velmora met the head of the Ostravian Institute')")
    tab.run("getSelection().selectAllChildren(document.querySelector('.passage'))")
    assert tab.run("return getSelection().toString()").strip() == NEWS["text"]


def test_a_score_is_reached_by_touch_and_by_keys(tab):
    tab.resize(390)
    show(tab, NEWS, marked("Ulm fell", ("Ulm", "GPE", 0.81)))
    tab.tap('[aria-label^="Velmora,"]')
    tab.wait_for_text(".card", "Velmora GPE Score 0.9975")
    tab.press(Keys.ESCAPE)
    assert tab.texts(".card") == []
    tab.press(Keys.ARROW_RIGHT)
    assert "Score 0.91" in tab.text(".card")
    tab.press(Keys.TAB)
    assert tab.text(".card") == "Ulm GPE Score 0.81"
    assert tab.driver.switch_to.active_element.accessible_name == "Ulm, GPE, score 0.81"
    (card,) = tab.boxes(".card")
    assert 0 <= card.left < card.right <= 390


def test_a_guess_does_not_look_like_a_certainty(tab):
    show(tab, marked("Ulm or Lund", ("Ulm", "GPE", 0.99), ("Lund", "GPE", 0.42)))
    assert tab.labels() == ["GPE", "GPE 0.42"]
    certain, guess = tab.run("return [...document.querySelectorAll('.bar')].map((bar) => bar.clientTop)")
    assert guess < certain


def test_on_a_phone_lines_are_long_and_each_has_its_labels(tab):
    show(tab, NEWS, marked("W" * 90, ("W", "a type with a very long name indeed, " * 3)))
    assert tab.collisions() == []
    tab.resize(320)
    wait_for(lambda: tab.page_width() == 320)
    tab.settle()
    assert all(box.right - box.left > 290 for box in tab.boxes(".words"))
    assert tab.collisions() == []
    words = "the head of the Ostravian Institute for Coastal Research"
    lines = {box.top for box in tab.boxes_of_words(words)}
    assert len(lines) > 1
    assert tab.labels(f'.mention:has([aria-label^="{words},"]) .tag') == ["PER"] + ["… PER"] * (len(lines) - 1)


def test_nested_and_crossing_mentions_are_stacked(tab):
    tab.resize(1280)
    show(tab, marked("Port Ansel Rovers won", ("Port Ansel", "GPE"), ("Ansel Rovers", "ORG"), ("Ansel", "PER")))
    inner_first = ["Ansel", "Port Ansel", "Ansel Rovers"]
    tops = [tab.bars_of(words)[0].top for words in inner_first]
    assert tops[0] < tops[1] < tops[2]
    for words in inner_first:
        assert_under(*tab.bars_and_words(words))


def test_a_mention_with_a_gap_has_a_bar_for_each_fragment_and_one_label(tab):
    show(tab, marked("pain and swelling in the knee", ("pain|in the knee", "symptom"), ("pain|knee", "symptom")))
    assert_under(tab.bars_of("pain … in the knee"), tab.boxes_of_words("pain") + tab.boxes_of_words("in the knee"))
    assert len(tab.boxes(".gap")) == 2
    assert tab.labels() == ["symptom", "symptom"]

    show(tab, marked("pain and\nswelling in the knee", ("pain|knee", "symptom")))
    assert_under(tab.boxes(".gap"), tab.boxes_of_words(" and") + tab.boxes_of_words("swelling in the "))
    assert tab.labels() == ["symptom", "… symptom"]


def test_paragraphs_stay_and_bars_find_their_words_after_any_character(tab):
    text = "\r\nAna left. Tom came.\r\n\r\n😀😀 Then\x1b Ulm\r\nfell to Bo\n\n \nRue and Lund. Last\nVelmora."
    names = ["Ana", "Tom", "Ulm", "Lund", "Velmora"]
    show(tab, marked(text, ("Bo\n\n \nRue", "PER"), *((name, "X") for name in names)))
    assert tab.texts(".words") == ["Ana left. Tom came.", "😀😀 Then\\x1b Ulm fell to Bo Rue and Lund. Last Velmora."]
    for name in names:
        (bar,) = tab.bars_of(name)
        (word,) = tab.boxes_of_words(name)
        assert (bar.left, bar.top) == pytest.approx((word.left, word.bottom), abs=5)
    assert tab.collisions() == []


def test_a_type_has_one_colour_in_every_text(tab):
    colour = "return getComputedStyle(document.querySelector('[aria-label^=Ulm] span')).color"
    show(tab, marked("Ulm", ("Ulm", "town")))
    alone = tab.run(colour)
    tab.open_html(nnertk.show([marked("Ulm Ana", ("Ulm", "town"))], [marked("Ulm Ana", ("Ana", "name"))]).html)
    assert tab.run(colour) == alone


LEAST_CONTRAST = """
const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
function luminance(colour) {
  canvas.fillStyle = getComputedStyle(document.body).backgroundColor;
  canvas.fillRect(0, 0, 1, 1);
  canvas.fillStyle = colour;
  canvas.fillRect(0, 0, 1, 1);
  const linear = (value) => (value <= 10 ? value / 3294 : ((value / 255 + 0.055) / 1.055) ** 2.4);
  const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map(linear);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
}
const contrasts = [];
for (let hue = 0; hue < 360; hue += 10) {
  document.querySelectorAll(".mention").forEach((mention) => mention.style.setProperty("--hue", hue));
  for (const part of document.querySelectorAll(".tag span")) {
    const ratio = luminance(getComputedStyle(part).color) / luminance(getComputedStyle(part).backgroundColor);
    contrasts.push(Math.max(ratio, 1 / ratio));
  }
}
return Math.min(...contrasts);
"""


def test_a_label_can_be_read_in_any_hue_and_theme(tab):
    """axe does not judge generated content, which labels are."""
    tab.open_html(nnertk.show(GOLD, PREDICTED).html)
    assert float(tab.find(".tag").value_of_css_property("font-size").removesuffix("px")) > 12
    for theme in ("light", "dark"):
        tab.set_theme(theme)
        assert tab.run(LEAST_CONTRAST) >= 4.5


def test_the_page_is_named_for_its_file_and_filters_by_type_and_score(tab):
    nnertk.show(write_jsonl("news.jsonl", [NEWS, marked("Ulm fell", ("Ulm", "GPE", 0.5))]), output="news.html")
    tab.open("news.html")
    assert tab.driver.title == "news.jsonl · nnertk"
    tab.click('button[data-type="GPE"]')
    assert tab.text(".summary") == "Mentions of the type GPE: 4, in 2 sentences."
    tab.fill(".slider input", 0.85)
    assert tab.labels("button.tag") == ["GPE", "GPE"]
    assert tab.texts(".place") == ["news.jsonl:1"]
    assert tab.texts(".choices button") == ["all types 6", "GPE 2", "ORG 2", "PER 2"]


def test_a_long_page_is_drawn_as_it_is_reached(tab):
    show(tab, *[marked("Ulm fell", ("Ulm", "GPE"))] * 120, marked("Lund rose", ("Lund", "GPE")))
    assert tab.bars_of("Lund") == []
    tab.run("document.querySelector('.record:not(:has(~ .record))').scrollIntoView()")
    wait_for(lambda: tab.bars_of("Lund"))
    assert_under(*tab.bars_and_words("Lund"))


def test_tab_reaches_a_mention_that_is_far_down_the_page(tab):
    crowded = marked(" ".join(f"w{number}." for number in range(100)), *((f"w{n}.", "X") for n in range(100)))
    show(tab, crowded, *[marked("Nothing here.")] * 120, marked("Lund rose", ("Lund", "GPE", 0.9)))
    tab.click('[aria-label^="w0."]')
    tab.press(Keys.TAB)
    tab.wait_for_text(".card", "Lund GPE")
    assert_under(*tab.bars_and_words("Lund"))


def test_users_text_never_becomes_markup(tab):
    record = marked(HOSTILE, ("script", HOSTILE, 0.9)) | {"id": HOSTILE}
    nnertk.evaluate([marked(HOSTILE, ("style", HOSTILE)) | {"id": HOSTILE}], [record], output="report.html")
    nnertk.show([record], output="show.html")
    for page in ("report.html", "show.html"):
        tab.open(page)
        tab.click("button.typed")
        tab.click("button.tag")
        assert tab.text(".words") == HOSTILE
        assert HOSTILE in tab.text(".card")
        assert HOSTILE in tab.text(".summary")
        assert tab.run("return [document.scripts.length, document.images.length]") == [1, 0]


def test_the_policy_lets_no_other_script_run(tab):
    tab.open_html(nnertk.show([NEWS]).html + "<script>document.title = 'run'</script>")
    assert tab.driver.title != "run"
    assert "Content Security Policy" in tab.driver.get_log("browser")[0]["message"]


def test_a_notebook_shows_several_outputs_in_its_own_theme(tab):
    first = nnertk.show([marked("Ulm fell", ("Ulm", "GPE"))])._repr_html_()
    second = nnertk.show([marked("Ana left", ("Ana", "PER"))])._repr_html_()
    tab.open_html(f'<!DOCTYPE html><meta charset="utf-8"><body style="color: white"><h1>Notes</h1>{first}{second}')
    later = nnertk.show([marked("Acme rose", ("Acme", "ORG"))])._repr_html_()
    tab.run("document.body.append(document.createRange().createContextualFragment(arguments[0]))", later)
    tab.settle()
    assert tab.labels() == ["GPE", "PER", "ORG"]
    assert tab.find(".in-notebook").value_of_css_property("color-scheme") == "dark"
    assert tab.find("h1").value_of_css_property("font-size") == "32px"
