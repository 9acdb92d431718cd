"""One page, in two formats."""

import base64
import re
from functools import cache

import jinja2

from svmbench.report.blocks import Page

MARKDOWN_ROWS = 30  # Markdown can neither scroll nor sort, so long tables are cut
UNCUT_TABLES = ("classes", "not-ok", "sweeps", "kernels")  # no row of these is less important

# An underscore inside a word, as in f1_macro, has no meaning in Markdown.
_MARKUP = re.compile(r"[\\`*\[\]<>|$&~#]|(?<![^\W_])_|_(?![^\W_])")


def _markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{code}\n{fence}"


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("svmbench.report", "."),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        kind=lambda block: type(block).__name__,
        anchor=lambda title: re.sub(r"\W+", "-", title.lower()),
        base64=lambda data: base64.b64encode(data).decode("ascii"),
        text=_markdown_text,
        fenced=_fenced,
    )
    return environment


def html(page: Page) -> str:
    return _templates().get_template("page.html.jinja").render(page=page)


def markdown(page: Page) -> str:
    return _templates().get_template("page.md.jinja").render(page=page, most_rows=MARKDOWN_ROWS, uncut=UNCUT_TABLES)
