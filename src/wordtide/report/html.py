"""Reports as single offline HTML files."""

from functools import cache
from html import escape
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from wordtide.report.numbers import counted, percent


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("wordtide.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, counted=counted, number="{:,}".format)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment


def render(template: str, **values: Any) -> str:
    """Fill a page of `templates/`. Each extends `base.html`, which forbids network requests."""
    return _environment().get_template(template).render(**values)


def notebook_frame(page: str) -> str:
    """A page in a sandbox, where it can reach neither the notebook nor its kernel."""
    return (
        f'<iframe sandbox="allow-scripts" srcdoc="{escape(page)}" title="wordtide report" '
        'style="width:100%;height:720px;border:0"></iframe>'
    )
