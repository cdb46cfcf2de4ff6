"""What a person does with a page, and what they then see."""

from importlib.resources import files
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from tests.server.conftest import wait_for

# Records are laid out and drawn as they near the screen, and each such step moves those below it.
_UNTIL_STILL = """
const done = arguments[0];
const layout = () => [scrollY, document.documentElement.scrollHeight, document.querySelectorAll(".bar").length].join();
const watch = (before, stillFrames) => {
  const now = layout();
  const frames = now === before ? stillFrames + 1 : 0;
  return frames < 3 ? requestAnimationFrame(() => watch(now, frames)) : setTimeout(done);
};
watch(null, 0);
"""
_BOXES = """
return [...document.querySelectorAll(arguments[0])]
  .filter((node) => node.checkVisibility())
  .map((node) => node.getBoundingClientRect());
"""
_BOXES_OF_WORDS = """
const passages = [...document.querySelectorAll(".words")];
const text = passages.find((node) => node.textContent.includes(arguments[0])).firstChild;
const range = document.createRange();
range.setStart(text, text.data.indexOf(arguments[0]));
range.setEnd(text, range.startOffset + arguments[0].length);
return [...range.getClientRects()].filter((box) => box.width > 0.5);
"""
_BOXES_OF_LINES = """
return [...document.querySelectorAll(".words")].flatMap((node) => {
  const range = document.createRange();
  range.selectNodeContents(node);
  return [...range.getClientRects()];
});
"""
_LABELS = """
return [...document.querySelectorAll(arguments[0])]
  .filter((tag) => tag.checkVisibility())
  .map((tag) => [...tag.children].map((part) => part.dataset.text).join(" "));
"""
_TEXTS = """
return [...document.querySelectorAll(arguments[0])]
  .filter((node) => node.checkVisibility())
  .map((node) => node.innerText);
"""
_AXE = """
const done = arguments[0];
axe.run({ resultTypes: ["violations"] }).then(({ violations }) =>
  done(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)));
"""


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def of(cls, rectangle):
        return cls(*(rectangle[side] for side in cls._fields))

    def overlaps(self, other):
        width = min(self.right, other.right) - max(self.left, other.left)
        height = min(self.bottom, other.bottom) - max(self.top, other.top)
        return width > 1 and height > 1


class Tab:
    def __init__(self, driver):
        self.driver = driver
        self.run = driver.execute_script
        self._has_scripts = True

    def open(self, address):
        self.driver.get(address if "://" in str(address) else Path(address).resolve().as_uri())
        self.settle()

    def open_html(self, html):
        Path("page.html").write_text(html, encoding="utf-8")
        self.open("page.html")

    def settle(self):
        """Waits until the page has stopped moving."""
        if self._has_scripts:
            self.driver.execute_async_script(_UNTIL_STILL)

    def resize(self, width):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": width < 500}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.settle()

    def set_theme(self, theme):
        features = [{"name": "prefers-color-scheme", "value": theme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.settle()

    def allow_scripts(self, is_allowed):
        self._has_scripts = is_allowed
        self.driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not is_allowed})

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def click(self, selector):
        node = self.find(selector)
        self.run("arguments[0].scrollIntoView({block: 'center'})", node)
        self.settle()
        node.click()
        self.settle()

    def tap(self, selector):
        (box,) = self.boxes(selector)
        point = {"x": (box.left + box.right) / 2, "y": (box.top + box.bottom) / 2}
        self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [point]})
        self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        self.settle()

    def press(self, keys):
        self.driver.switch_to.active_element.send_keys(keys)
        self.settle()

    def fill(self, selector, value):
        """Gives a field its value at once, as pasting or dragging does."""
        script = "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))"
        self.run(script, self.find(selector), value)
        self.settle()

    def texts(self, selector):
        """The text of each match that is shown, with each run of whitespace as one space."""
        return [" ".join(text.split()) for text in self.run(_TEXTS, selector)]

    def text(self, selector):
        return " ".join(self.texts(selector))

    def wait_for_text(self, selector, text):
        wait_for(lambda: text in self.text(selector), seconds=30)

    def labels(self, selector=".tag"):
        return self.run(_LABELS, selector)

    def boxes(self, selector):
        return self._boxes(_BOXES, selector)

    def boxes_of_words(self, words):
        return self._boxes(_BOXES_OF_WORDS, words)

    def bars_of(self, words):
        """Those of the mention that has these words."""
        return self.boxes(_bars_selector(words))

    def bars_and_words(self, words):
        """Both at one instant, since on a long page they may move between two calls."""
        script = f"return [(function () {{{_BOXES}}})(arguments[0]), (function () {{{_BOXES_OF_WORDS}}})(arguments[1])]"
        return [list(map(Box.of, boxes)) for boxes in self.run(script, _bars_selector(words), words)]

    def collisions(self):
        """The labels that cover each other, or any text."""
        labels = self.boxes(".tag")
        pairs = list(combinations(labels, 2))
        pairs += [(label, line) for line in self._boxes(_BOXES_OF_LINES) for label in labels]
        return [(first, second) for first, second in pairs if first.overlaps(second)]

    def page_width(self):
        return self.run("return document.documentElement.scrollWidth")

    def accessibility_faults(self):
        """What axe finds, of any gravity. The Python package is only how axe's script is installed."""
        if not self.run("return 'axe' in window"):
            self.run(files("axe_playwright_python").joinpath("axe.min.js").read_text(encoding="utf-8"))
        return self.driver.execute_async_script(_AXE)

    def _boxes(self, script, *arguments):
        return list(map(Box.of, self.run(script, *arguments)))


def _bars_selector(words):
    return f'.mention:has([aria-label^="{words},"]) .bar'
