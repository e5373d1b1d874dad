"""Who may open which route, and the log of the patients whom each page showed."""

from collections.abc import Callable, Iterable

from flask import Flask, abort, current_app, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from mhmodels.core.settings import Settings
from mhmodels.operations.accounts import ROLES
from mhmodels.web.database import begin_reading, database, end_reading, resume_session

CARE = ("coordinator", "manager")
ANY_ACCOUNT = ROLES
PAGE_SIZE = 50
_ALLOWED: dict[object, tuple[str, ...]] = {}


def allow[View](*roles: str) -> Callable[[View], View]:
    """Opens a route to accounts with any of these roles. A route with no such mark is open to nobody."""

    def mark(view: View) -> View:
        _ALLOWED[view] = roles
        return view

    return mark


def public[View](view: View) -> View:
    return allow()(view)


def roles_of(app: Flask, endpoint: str) -> tuple[str, ...]:
    """Empty for a public route."""
    return _ALLOWED[app.view_functions[endpoint]]


def settings() -> Settings:
    return current_app.extensions["settings"]


def check_access() -> ResponseReturnValue | None:
    if any("\0" in value for _, values in request.values.lists() for value in values):
        abort(400)
    if not request.endpoint or not (roles := roles_of(current_app, request.endpoint)):
        return None
    g.account = resume_session()
    if g.account is None:
        if request.method == "POST":
            abort(401)
        session["next"] = request.full_path.rstrip("?")[:1000]
        return redirect(url_for("sign_in.form"))
    if not set(roles) & set(g.account.roles):
        abort(403)
    if request.method != "POST":
        begin_reading()
    return None


def logged(
    page: str, patient_ids: Iterable[str], template: str, team_code: str | None = None, /, **values: object
) -> str:
    """A page that shows patients. If it cannot be logged, it is not sent."""
    html = render_template(template, **values)
    end_reading()
    database().execute("select web.log_view(%s, %s, %s)", [page, team_code, sorted(set(patient_ids))])
    return html


def number(name: str, default: int = 0) -> int:
    """A whole number in the request, of a size that Postgres's `integer` holds."""
    given = request.values.get(name, default, type=int)
    return given if 0 <= given < 2**31 else abort(400)


def offset() -> int:
    return PAGE_SIZE * max(number("page") - 1, 0)
