"""The page on which a person pastes a text. It is a plain form, with no script."""

from collections.abc import Sequence
from html import escape

from nnertk.data import Record
from nnertk.display.excerpts import select_excerpts
from nnertk.display.page import HEAD, Page
from nnertk.errors import plural

_STYLE = """<style>
form { font: 16px/1.4 system-ui, sans-serif; max-width: 62em; margin: 1em auto; padding: 0 1em; }
textarea { box-sizing: border-box; width: 100%; font: inherit; padding: 0.5em; }
button, input { font: inherit; }
.nnertk .name { display: none; }
</style>"""


def form_page(types: Sequence[str], text: str, token: str | None, result: Record | str) -> str:
    """`token` is None if the server needs none. `result` is the tagged text, or a message."""
    field = f'<label>Token <input type="password" name="token" value="{escape(token or "")}"></label>'
    message = result if isinstance(result, str) else f"Found {plural(len(result.entities or ()), 'mention')}."
    about = f"This model finds {', '.join(types)}." if types else ""
    drawn = "" if isinstance(result, str) else Page(select_excerpts([result], None, False, None)[0]).fragment
    return f"""{HEAD}{_STYLE}
<form method="post" accept-charset="utf-8">
<h1>nnertk</h1>
<p><label for="text">Paste a text. {escape(about)}</label></p>
<textarea id="text" name="text" rows="8" dir="auto" autofocus>
{escape(text)}</textarea>
<p>{"" if token is None else field} <button>Find mentions</button> <a href="docs">API</a></p>
<p role="status">{escape(message)}</p>
</form>
{drawn}"""
