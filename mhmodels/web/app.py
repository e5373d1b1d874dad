"""Puts the web app together: its cookies, headers, error pages and log."""

import logging
import time
from importlib.resources import files

import psycopg2
from flask import Flask, Response, g, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError, CSRFProtect
from jinja2 import ChoiceLoader, PackageLoader
from psycopg2.errors import InsufficientPrivilege, InvalidSchemaName, UndefinedTable
from sqlalchemy.exc import SQLAlchemyError
from werkzeug.exceptions import HTTPException, SecurityError
from werkzeug.middleware.proxy_fix import ProxyFix

from mhmodels.core import Refusal
from mhmodels.core.failures import explain
from mhmodels.operations.web_service import HEALTHY
from mhmodels.reports.pages import prepare
from mhmodels.store import Warehouse
from mhmodels.store.migrate import known_formats
from mhmodels.web import access, caseloads, coding, data, database, home, patients, reviews, safety, sign_in, teams

log = logging.getLogger("mhmodels.web")

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_MAX_REQUEST_BYTES = 100_000
_ERRORS = {
    400: ("That request was not understood", "Go back, reload the page and try again."),
    401: (
        "That page was from an earlier sign-in",
        "Nothing was saved. Open it again, sign in if asked, and repeat it.",
    ),
    403: ("Your account may not open this page", "If you need it, ask the data team to change your account."),
    404: (
        "There is no such page for you",
        "The patient or team may have left your caseload. Start again from the home page.",
    ),
    413: ("That was too long", "Nothing was saved. Go back and shorten it."),
    500: ("Something went wrong", "Nothing was saved. Try again, and tell the data team if it happens twice."),
    503: ("The database is not answering", "Nothing was saved. Try again in a minute, and then tell the data team."),
}


def create_app(warehouse: Warehouse) -> Flask:
    """`warehouse` connects as the web app's role."""
    settings, app = warehouse.settings, Flask(__name__, static_folder=None)
    app.config.update(
        SECRET_KEY=_cookie_key(warehouse),
        SESSION_COOKIE_NAME="__Host-mhmodels" if settings.web_url else "mhmodels",
        SESSION_COOKIE_SECURE=bool(settings.web_url),
        SESSION_COOKIE_SAMESITE="Lax",
        MAX_CONTENT_LENGTH=_MAX_REQUEST_BYTES,
        TRUSTED_HOSTS=["localhost", "127.0.0.1", "[::1]", *([settings.web_url.host] if settings.web_url else [])],
        WTF_CSRF_TIME_LIMIT=None,  # a token lasts as long as its sign-in
        WTF_CSRF_SSL_STRICT=False,  # it would compare the referrer with a Host that the proxy may have rewritten
    )
    if settings.web_url:
        app.wsgi_app = ProxyFix(app.wsgi_app)  # type: ignore[method-assign]
    app.extensions |= {"settings": settings, "pool": database.pool_for(warehouse)}
    app.jinja_loader = ChoiceLoader([PackageLoader("mhmodels.web"), PackageLoader("mhmodels.reports")])
    prepare(app.jinja_env, in_app=True).globals |= {
        "PAGE_SIZE": access.PAGE_SIZE,
        **reviews.WORDING,
        "UNSEEN_DAYS": caseloads.UNSEEN_DAYS,
    }

    app.before_request(_start)
    CSRFProtect(app)
    app.before_request(access.check_access)
    app.after_request(_finish)
    app.teardown_request(database.release)
    app.register_error_handler(Exception, _error_page)
    for part in sign_in, home, patients, teams, reviews, data, coding, safety:
        app.register_blueprint(part.routes)
    sign_in.register_provider(app, settings)

    sheets = ((files("mhmodels.reports") / "templates/pages.css"), (files("mhmodels.web") / "templates/app.css"))
    style = "".join(sheet.read_text(encoding="utf-8") for sheet in sheets)
    app.add_url_rule(
        "/style.css",
        "style",
        access.public(lambda: (style, {"Content-Type": "text/css; charset=utf-8", "Cache-Control": "max-age=600"})),
    )
    app.add_url_rule("/health", "health", access.public(lambda: (HEALTHY, {"Content-Type": "text/plain"})))
    return app


def _cookie_key(warehouse: Warehouse) -> str:
    advice = "Run `mhmodels serve` once with this release and with MHMODELS_DATABASE_URL set too."
    with warehouse.connect() as connection:
        try:
            (installation,) = connection.rows("select * from web.installation")
        except InsufficientPrivilege, InvalidSchemaName, UndefinedTable:
            raise Refusal(f"The web app's role has not been granted schema `web`. {advice}") from None
    if installation.format != known_formats()[-1]:
        raise Refusal(f"The database has format {installation.format}, which is not this release's. {advice}")
    return installation.cookie_key


def _start() -> None:
    g.started = time.perf_counter()


def _finish(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    if access.settings().web_url:
        response.headers["Strict-Transport-Security"] = "max-age=31536000"
    # The route's pattern, since a path or a query can hold whatever someone typed.
    route, method = (request.url_rule.rule, request.method) if request.url_rule else ("(no route)", "-")
    log.info(
        "%s %s %s %.0f ms",
        method,
        route,
        response.status_code,
        1000 * (time.perf_counter() - g.get("started", time.perf_counter())),
    )
    return response


def _error_page(error: Exception) -> ResponseReturnValue:
    if isinstance(error, SecurityError):  # no link can be made for a host that is not ours
        return (
            "The request's Host is not that of MHMODELS_WEB_URL. A proxy must pass it on.",
            400,
            {"Content-Type": "text/plain"},
        )
    if isinstance(error, CSRFError) and request.endpoint == "sign_in.sign_out":  # from a tab that predates this sign-in
        return sign_in.sign_out()
    if isinstance(error, HTTPException):
        code = 401 if isinstance(error, CSRFError) else error.code or 500
    else:
        code = (
            503
            if isinstance(error, psycopg2.OperationalError | psycopg2.InterfaceError | SQLAlchemyError | Refusal)
            else 500
        )
        log.error("%s", error if isinstance(error, Refusal) else getattr(error, "pgcode", None) or explain(error))
    title, advice = _ERRORS.get(code, _ERRORS[400])
    typed = request.form.get("comment") if code != 413 else None
    return render_template("error.html", title=title, advice=advice, typed=typed), code
