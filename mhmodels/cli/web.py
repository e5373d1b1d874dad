"""Commands that run the web app and keep its accounts."""

from typing import Annotated

import typer

from mhmodels.cli import context
from mhmodels.core import counted

users = typer.Typer(help="Keep the web app's accounts.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str, typer.Argument(help="What they sign in with, such as an email address.")]
Roles = Annotated[
    list[str],
    typer.Option("--role", metavar="ROLE", help="coordinator, manager, data, coder or safety. Can be repeated."),
]
Teams = Annotated[
    list[str] | None, typer.Option("--team", metavar="CODE", help="For a coordinator or a manager. Can be repeated.")
]
Coordinators = Annotated[
    list[str] | None,
    typer.Option(
        "--coordinator", metavar="TEXT", help="The care_coordinator whose patients they see. Can be repeated."
    ),
]


def serve(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: MHMODELS_WEB_PORT.")] = None,
) -> None:
    """Run the web app, in the foreground."""
    from mhmodels.web.server import serve

    settings = context.settings()
    serve(settings.model_copy(update={"web_port": port or settings.web_port}))


@users.command()
def add(
    name: Name,
    roles: Roles,
    teams: Teams = None,
    coordinators: Coordinators = None,
    oidc: Annotated[bool, typer.Option("--oidc", help="They use the trust's sign-in, and get no password.")] = False,
) -> None:
    """Make an account, and print its first password."""
    from mhmodels.operations.accounts import Rights, add_account

    password = add_account(context.warehouse(), name, Rights(roles, teams or (), coordinators or ()), oidc=oidc)
    print(f"{name} can sign in with " + (f"the password {password}" if password else "the trust's sign-in."))


@users.command("set")
def set_(name: Name, roles: Roles, teams: Teams = None, coordinators: Coordinators = None) -> None:
    """Replace an account's roles and teams."""
    from mhmodels.operations.accounts import Rights, set_rights

    set_rights(context.warehouse(), name, Rights(roles, teams or (), coordinators or ()))
    print(f"{name} has these rights from their next page.")


@users.command()
def reset(name: Name) -> None:
    """Sign an account out everywhere, and print a new password. With OIDC, its next sign-in claims it afresh."""
    from mhmodels.operations.accounts import reset_account

    password = reset_account(context.warehouse(), name)
    print(f"{name} is signed out." + f" Their new password is {password}" * bool(password))


@users.command()
def remove(name: Name) -> None:
    """Close an account at once. Its name stays on its reviews and in the access log."""
    from mhmodels.operations.accounts import remove_account

    remove_account(context.warehouse(), name)
    print(f"{name} is signed out, and cannot sign in.")


@users.command()
def resume() -> None:
    """After a restore, let the accounts sign in. First repeat any `remove`, `set` and `reset` since the backup."""
    from mhmodels.operations.accounts import resume_accounts

    print(f"{counted(resume_accounts(context.warehouse()), 'account')} can sign in again.")


@users.command("list")
def list_() -> None:
    """List the accounts."""
    from mhmodels.operations.accounts import list_accounts

    accounts = list_accounts(context.warehouse())
    for each in accounts:
        parts = {"roles": each.roles, "teams": each.teams, "coordinator": each.coordinators}
        rights = "; ".join(f"{title} {', '.join(values)}" for title, values in parts.items() if values)
        print(
            f"{each.name} ({'password' if each.has_password else 'OIDC'}{', suspended' * each.is_suspended}): {rights}"
        )
    if not accounts:
        print("There is no account yet. Run `mhmodels users add`.")
