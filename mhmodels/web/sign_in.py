"""Signing in and out, with a password or with the trust's OpenID Connect provider."""

import secrets
from functools import cache

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.flask_client import OAuth
from flask import Blueprint, Flask, abort, current_app, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from joserfc.errors import JoseError
from requests import RequestException
from werkzeug.security import check_password_hash, generate_password_hash

from mhmodels.core import Refusal
from mhmodels.core.settings import Settings
from mhmodels.operations.accounts import account_name
from mhmodels.operations.web_service import address
from mhmodels.web.access import ANY_ACCOUNT, allow, public, settings
from mhmodels.web.database import database

routes = Blueprint("sign_in", __name__)

MIN_PASSWORD_LENGTH = 12
_WRONG = "That name or password is wrong.", 401
_THROTTLED = (
    "There have been too many failed attempts. Wait 15 minutes, or ask the data team to reset your account.",
    429,
)


def register_provider(app: Flask, given: Settings) -> None:
    parts = given.oidc_issuer, given.oidc_client_id, given.oidc_client_secret
    if not (given.oidc_issuer and given.oidc_client_id and given.oidc_client_secret):
        if any(parts):
            raise Refusal(
                "Set all of MHMODELS_OIDC_ISSUER, MHMODELS_OIDC_CLIENT_ID and MHMODELS_OIDC_CLIENT_SECRET, or none."
            )
        return
    if given.oidc_issuer.scheme != "https" and given.oidc_issuer.host not in ("localhost", "127.0.0.1"):
        raise Refusal("MHMODELS_OIDC_ISSUER must start with https://.")
    app.extensions["provider"] = OAuth(app).register(
        "trust",
        client_id=given.oidc_client_id,
        client_secret=given.oidc_client_secret.get_secret_value(),
        server_metadata_url=f"{str(given.oidc_issuer).rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid email profile", "code_challenge_method": "S256", "default_timeout": 10},
    )


@routes.get("/sign-in")
@public
def form(problem: str | None = None, status: int = 200) -> ResponseReturnValue:
    return render_template("sign_in.html", problem=problem, has_provider="provider" in current_app.extensions), status


@routes.post("/sign-in")
@public
def with_password() -> ResponseReturnValue:
    name = account_name(request.form["name"])
    return form(*problem) if (problem := _check_password(name, request.form["password"])) else _start_session(name)


@routes.get("/sign-in/trust")
@public
def to_provider() -> ResponseReturnValue:
    provider = current_app.extensions.get("provider") or abort(404)
    try:
        # Ward computers are shared, so the provider's own session is not enough once someone has signed out here.
        again = {"prompt": "login"} if session.get("has_signed_out") else {}
        return provider.authorize_redirect(address(settings()) + url_for(".from_provider"), **again)
    except RequestException:
        return form("The trust's sign-in is not answering. Try again, and then tell the data team.", 503)


@routes.get("/sign-in/callback")
@public
def from_provider() -> ResponseReturnValue:
    provider, claim = current_app.extensions.get("provider") or abort(404), settings().oidc_claim
    try:
        token = provider.authorize_access_token()
        subject = token["userinfo"]["sub"]
        claims = token["userinfo"] if claim in token["userinfo"] else provider.userinfo(token=token)
    except AuthlibBaseError, JoseError, RequestException, KeyError:
        return form("The trust's sign-in did not finish. Try again, and then tell the data team.", 401)
    if claims.get("sub") != subject or (claim == "email" and claims.get("email_verified") in (False, "false")):
        return form("The trust's sign-in has not confirmed your email address. Tell the data team.", 403)
    return _start_session(account_name(str(claims.get(claim, ""))), subject)


@routes.post("/sign-out")
@public
def sign_out() -> ResponseReturnValue:
    if "token" in session:  # a form on another site comes with no cookie, and must not replace it
        database().execute("select web.end_session()")
        session.clear()
        session["has_signed_out"] = True
    return redirect(url_for(".form"), 303)


@routes.get("/account")
@allow(*ANY_ACCOUNT)
def account(problem: str | None = None, status: int = 200) -> ResponseReturnValue:
    return render_template("account.html", problem=problem, shortest=MIN_PASSWORD_LENGTH), status


@routes.post("/account")
@allow(*ANY_ACCOUNT)
def change_password() -> ResponseReturnValue:
    new = request.form["new"]
    if len(new) < MIN_PASSWORD_LENGTH or len(set(new)) < 5 or new.lower() == g.account.name:
        return account(
            f"Choose at least {MIN_PASSWORD_LENGTH} characters that are hard to guess, such as three words.", 400
        )
    if new != request.form["again"]:
        return account("The new password was not typed the same way twice.", 400)
    if problem := _check_password(g.account.name, request.form["password"]):
        return account(*problem)
    database().execute("select web.change_password(%s)", [generate_password_hash(new)])
    session["next"] = url_for(".account", changed=1)
    return _start_session(g.account.name)


def _check_password(name: str, password: str) -> tuple[str, int] | None:
    """The problem, if there is one. An unknown name takes as long as a wrong password, and gets the same answer."""
    (found,) = database().rows("select * from web.attempt_sign_in(%s, %s)", [name, request.remote_addr or ""])
    if found.is_throttled:
        return _THROTTLED
    return None if check_password_hash(found.password_hash or _hash_of_nothing(), password) else _WRONG


@cache
def _hash_of_nothing() -> str:
    return generate_password_hash(secrets.token_urlsafe())


def _start_session(name: str, subject: str | None = None) -> ResponseReturnValue:
    token, wanted = secrets.token_urlsafe(32), session.get("next", "/")
    if not database().value("select web.start_session(%s, %s, %s)", [name, subject, token]):
        return form("You have no account here for this sign-in, or it is suspended. Ask the data team.", 403)
    database().execute("select web.end_session()")  # of whoever used this browser before
    session.clear()
    session["token"] = token
    return redirect(wanted, 303)
