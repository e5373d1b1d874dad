"""The web app's accounts."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from werkzeug.security import generate_password_hash

from mhmodels.core import Refusal
from mhmodels.operations.roles import require_teams
from mhmodels.store import Connection, Warehouse

ROLES = ("coordinator", "manager", "data", "coder", "safety")
MAX_NAME_LENGTH = 254


@dataclass(frozen=True)
class Rights:
    roles: Sequence[str]
    teams: Sequence[str] = ()
    coordinators: Sequence[str] = ()  # as `referrals.care_coordinator` has them


@dataclass(frozen=True)
class Account:
    name: str
    roles: Sequence[str]
    teams: Sequence[str]
    coordinators: Sequence[str]
    has_password: bool
    is_suspended: bool


def account_name(typed: str) -> str:
    """Case, and spaces around it, do not count."""
    return typed.strip().lower()


def add_account(warehouse: Warehouse, name: str, rights: Rights, *, oidc: bool = False) -> str | None:
    """Return its first password, unless it uses the trust's sign-in."""
    if not (name := account_name(name)) or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise Refusal(f"An account's name is 1 to {MAX_NAME_LENGTH} printable characters, such as an email address.")
    password = None if oidc else _new_password()
    with warehouse.connect() as connection:
        given = [name, *_checked(connection, rights), password and generate_password_hash(password)]
        if not connection.execute(
            """
            insert into staff.accounts (name, roles, teams, coordinators, password_hash) values (%s, %s, %s, %s, %s)
            on conflict (name) do update set roles = excluded.roles, teams = excluded.teams,
                coordinators = excluded.coordinators, password_hash = excluded.password_hash, subject = null,
                removed_at = null, is_suspended = false
            where accounts.removed_at is not null
            """,
            given,
        ):
            raise Refusal(f"{name} has an account already. `mhmodels users set` changes its roles.")
    return password


def set_rights(warehouse: Warehouse, name: str, rights: Rights) -> None:
    """They become exactly those given, from the account's next page."""
    with warehouse.connect() as connection:
        given = [*_checked(connection, rights), _find(connection, name)]
        connection.execute(
            "update staff.accounts set roles = %s, teams = %s, coordinators = %s where account_id = %s", given
        )


def reset_account(warehouse: Warehouse, name: str) -> str | None:
    """Sign it out and lift its throttle. Return a new password or, if it has none, let a new OIDC subject claim it."""
    with warehouse.connect() as connection, connection.transaction():
        account_id, password = _signed_out(connection, name), _new_password()
        connection.execute(
            "delete from staff.failed_sign_ins where name_hash = sha256(convert_to(%s, 'UTF8'))", [account_name(name)]
        )
        has_password = connection.value(
            "update staff.accounts set subject = null, password_hash = case when password_hash is not null then %s end "
            "where account_id = %s returning password_hash is not null",
            [generate_password_hash(password), account_id],
        )
    return password if has_password else None


def remove_account(warehouse: Warehouse, name: str) -> None:
    """Its name stays on what it wrote and read."""
    with warehouse.connect() as connection, connection.transaction():
        connection.execute(
            "update staff.accounts set removed_at = now(), password_hash = null, subject = null where account_id = %s",
            [_signed_out(connection, name)],
        )


def resume_accounts(warehouse: Warehouse) -> int:
    """Let the accounts that a restore suspended sign in again, and count them."""
    with warehouse.connect() as connection:
        return connection.execute(
            "update staff.accounts set is_suspended = false where is_suspended and removed_at is null"
        )


def list_accounts(warehouse: Warehouse) -> list[Account]:
    with warehouse.connect() as connection:
        return connection.rows_as(
            Account,
            "select name, roles, teams, coordinators, password_hash is not null as has_password, is_suspended "
            "from staff.accounts where removed_at is null order by name",
        )


def _new_password() -> str:
    return "-".join(secrets.token_hex(3) for _ in range(4))


def _find(connection: Connection, name: str) -> int:
    query = "select account_id from staff.accounts where name = %s and removed_at is null"
    if (account_id := connection.value(query, [account_name(name)])) is None:
        raise Refusal(f"There is no account called {name}. `mhmodels users list` has them.")
    return account_id


def _signed_out(connection: Connection, name: str) -> int:
    connection.execute("delete from staff.sessions where account_id = %s", [account_id := _find(connection, name)])
    return account_id


def _checked(connection: Connection, rights: Rights) -> tuple[list[str], list[str], list[str]]:
    roles = sorted({role.strip().lower() for role in rights.roles})
    if not roles or set(roles) - set(ROLES):
        raise Refusal(f"Give --role once for each of the account's roles: {', '.join(ROLES)}.")
    if bool({"coordinator", "manager"} & set(roles)) != bool(rights.teams):
        raise Refusal("A coordinator or a manager needs --team CODE, once for each team. No other role takes it.")
    if ("coordinator" in roles) != bool(rights.coordinators):
        raise Refusal(
            "A coordinator needs --coordinator, with their care_coordinator in the extract. No other role takes it."
        )
    require_teams(connection, rights.teams)
    coordinators = sorted({each.strip() for each in rights.coordinators})
    for each in coordinators:
        if not connection.value(
            "select true from raw.referrals where lower(care_coordinator) = lower(%s) limit 1", [each]
        ):
            raise Refusal(f"No referral has the care_coordinator {each}. Spell it as the extract does.")
    return roles, sorted(set(rights.teams)), coordinators
