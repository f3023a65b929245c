"""Students' Markdown, mathematics and code as HTML in which nothing of theirs can run, load or link."""

import html
import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.texmath import texmath_plugin
from pygments.lexers.python import PythonLexer
from pygments.token import Token as Syntax

from optkit.records import printable

MAX_FORMULA = 3000
MAX_COLOURED = 60_000  # longer code is shown plain, which is quick
MACRO = re.compile(r"\\(def|(re)?new(command|environment)|DeclareMathOperator)")  # one may expand without end
MATH_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "mstyle", "mpadded", "mphantom"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"),
}
MATH_ATTRIBUTES = {
    *("display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent", "largeop", "movablelimits"),
    *("linethickness", "columnalign", "width", "lspace", "rspace", "minsize", "maxsize"),
}
COLOURS = {
    Syntax.Keyword: "keyword",
    Syntax.Operator.Word: "keyword",
    Syntax.String: "string",
    Syntax.Number: "figure",
    Syntax.Comment: "aside",
    Syntax.Name.Function: "defined",
    Syntax.Name.Class: "defined",
}


@lru_cache(maxsize=2048)
def markdown(text: str) -> Markup:
    return Markup(_parser().render(printable(text, len(text))))


@lru_cache(maxsize=256)
def code_lines(code: str) -> list[Markup]:
    """One for each of `code.split("\\n")`, so that a line keeps its number."""
    code = printable(code.replace("\r", ""), len(code))
    if len(code) > MAX_COLOURED:
        return [escape(line) for line in code.split("\n")]
    lines: list[list[str]] = [[]]
    for _, kind, text in PythonLexer().get_tokens_unprocessed(code):
        colour = _colour(kind)
        for number, part in enumerate(html.escape(text).split("\n")):
            if number:
                lines.append([])
            lines[-1].append(f'<span class="{colour}">{part}</span>' if colour and part else part)
    return [Markup("".join(parts)) for parts in lines]


@cache
def _colour(kind: Any) -> str:
    return next((colour for family, colour in COLOURS.items() if kind in family), "")


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.disable(["link", "autolink", "reference"])  # so an address is shown as it was typed
    parser.use(texmath_plugin, delimiters="brackets").use(amsmath_plugin)
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True)
    parser.add_render_rule("image", _image)
    parser.add_render_rule("fence", _fence)
    for kind in ("math_inline", "math_inline_double", "math_block", "math_block_eqno", "amsmath"):
        parser.add_render_rule(kind, _formula)
    return parser


def _image(renderer: object, tokens: Sequence[Token], position: int, *rest: object) -> str:
    """The pictures that were handed in are shown below the text."""
    return f'<span class="soft">[picture: {html.escape(tokens[position].content or "unnamed")}]</span>'


def _fence(renderer: object, tokens: Sequence[Token], position: int, *rest: object) -> str:
    lines = code_lines(tokens[position].content.rstrip("\n"))
    return "<pre>" + "\n".join(lines) + "</pre>"


def _formula(renderer: object, tokens: Sequence[Token], position: int, *rest: object) -> str:
    """One that cannot be set is shown as it was typed."""
    latex, display = tokens[position].content, "inline" if tokens[position].type == "math_inline" else "block"
    as_typed = f"<code>{html.escape(latex)}</code>"
    if len(latex) > MAX_FORMULA or MACRO.search(latex):
        return as_typed
    latex = re.sub(r"\\(begin|end)\{equation\*?\}", "", latex)
    latex = re.sub(r"\\(begin|end)\{aligned\}", r"\\\1{align*}", latex)
    try:
        return "".join(_mathml(convert_to_element(latex, display=display)))
    except Exception:  # the library has no one class of errors, and a slip can raise any built-in one
        return as_typed


def _mathml(element: Element) -> Iterator[str]:
    """latex2mathml's own text leaves `<` unescaped and passes links and styles on, so its tree is written out here."""
    tag = element.tag if element.tag in MATH_TAGS else "mrow"
    kept = [f' {name}="{html.escape(value)}"' for name, value in element.items() if name in MATH_ATTRIBUTES]
    yield f"<{tag}{''.join(kept)}>{html.escape(html.unescape(element.text or ''))}"
    for child in element:
        yield from _mathml(child)
    yield f"</{tag}>"
