"""Sphinx's settings for tools/site.py."""

import re
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert

project = html_title = "metacourse"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

nb_execution_mode = "off"
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 3

default_role = "code"
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
autodoc_preserve_defaults = True

html_theme = "furo"
html_math_renderer = "mathml"
html_static_path = ["static"]
html_css_files = ["course.css"]
html_copy_source = html_show_copyright = False


def _write_formula(writer: Any, formula: nodes.Element) -> None:
    display = "block" if isinstance(formula, nodes.math_block) else "inline"
    mathml = convert(formula.astext(), display=display)
    writer.body.append(re.sub(r"<mi>(?=[a-z]{2,}<)", '<mi class="function">', mathml))
    raise nodes.SkipNode


def _keep_bars(*arguments: Any) -> None:
    """In our docstrings |x| is an absolute value, and no substitution."""
    lines = arguments[-1]
    lines[:] = [line.replace("|", "\\|") for line in lines]


def setup(app: Any) -> None:
    app.connect("autodoc-process-docstring", _keep_bars)
    # Browsers draw MathML themselves, so a page needs no script from elsewhere.
    app.add_html_math_renderer("mathml", (_write_formula, None), (_write_formula, None))
