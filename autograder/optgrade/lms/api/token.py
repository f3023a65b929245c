"""Where the LMS's token comes from. It is never written anywhere."""

import os
import re
from contextlib import suppress

from optgrade.errors import UserError

VARIABLE = "OPTGRADE_LMS_TOKEN"
KEYRING_SERVICE = "optgrade"


def find_token(site: str) -> str:
    token = os.environ.get(VARIABLE, "").strip() or _from_keyring(site).strip()
    if not token:
        raise UserError(f"There is no token for {site}. {how_to_set(site)}")
    if not re.fullmatch(r"[!-~]+", token):
        raise UserError(f"The token for {site} holds a space or a character that no token has. {how_to_set(site)}")
    return token


def how_to_set(site: str) -> str:
    return f"Put one in {VARIABLE}, or store it with `keyring set {KEYRING_SERVICE} {site}`."


def _from_keyring(site: str) -> str:
    import keyring
    from keyring.errors import KeyringError

    with suppress(KeyringError):  # a server seldom has one
        return keyring.get_password(KEYRING_SERVICE, site) or ""
    return ""
