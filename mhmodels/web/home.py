"""Sends each account to the page that it works from."""

from flask import Blueprint, g, redirect, url_for
from flask.typing import ResponseReturnValue

from mhmodels.web.access import ANY_ACCOUNT, allow

routes = Blueprint("home", __name__)

_FIRST_PAGES = {
    "coordinator": "patients.own",
    "manager": "teams.teams",
    "data": "data.overview",
    "coder": "coding.audit",
    "safety": "safety.study",
}


@routes.get("/")
@allow(*ANY_ACCOUNT)
def home() -> ResponseReturnValue:
    return redirect(url_for(next(page for role, page in _FIRST_PAGES.items() if role in g.account.roles)))
