"""Reads a page's forms as a browser would submit them untouched."""

from collections.abc import Collection
from dataclasses import dataclass, field
from html.parser import HTMLParser


@dataclass
class Form:
    method: str
    action: str
    fields: dict[str, str] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)
    has_button: bool = False


def choose_form(page: str, wanted: Collection[str]) -> Form | None:
    """The form with most of the wanted fields. Among equals, a POST that is not a way to log out."""
    reader = _Reader()
    reader.feed(page)

    def fit(form: Form) -> tuple[int, bool, bool]:
        leaves = any(word in form.action.replace("-", "").replace("_", "") for word in ("logout", "signout"))
        return len(form.names.intersection(wanted)), not leaves, form.method == "POST"

    return max(reader.forms, key=fit, default=None)


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.forms: list[Form] = []
        self._form: Form | None = None
        self._select = ""
        self._takes_text = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {key: value or "" for key, value in attrs}
        if tag == "form":
            self._form = Form(given.get("method", "get").upper() or "GET", given.get("action", ""))
            self.forms.append(self._form)
        elif self._form is not None and "disabled" not in given:
            self._control(self._form, tag, given)

    def _control(self, form: Form, tag: str, given: dict[str, str]) -> None:
        name = given.get("name", "")
        kind = given.get("type", "submit" if tag == "button" else "text").lower()
        if tag == "option" and self._select and (self._select not in form.fields or "selected" in given):
            form.fields[self._select] = given.get("value", "")
            self._takes_text = "" if "value" in given else self._select
        if not name or tag not in ("input", "button", "select", "textarea"):
            return
        form.names.add(name)
        if tag == "select":
            self._select = name
        elif tag == "textarea":
            form.fields[name], self._takes_text = "", name
        elif kind in ("checkbox", "radio"):
            if "checked" in given:
                form.fields[name] = given.get("value", "on")
        elif kind == "submit":
            if not form.has_button:
                form.fields[name], form.has_button = given.get("value", ""), True
        elif kind not in ("button", "reset", "file", "image"):
            form.fields[name] = given.get("value", "")

    def handle_data(self, data: str) -> None:
        if self._form is not None and self._takes_text:
            self._form.fields[self._takes_text] += data.strip()

    def handle_endtag(self, tag: str) -> None:
        self._takes_text = ""
        if tag == "select":
            self._select = ""
        elif tag == "form":
            self._form = None
