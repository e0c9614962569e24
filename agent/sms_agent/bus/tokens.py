"""Bearer tokens for SASL OAUTHBEARER, from an OIDC provider or for Amazon MSK. Both clients use these."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

from sms_agent.bus.port import BusError, Interrupted
from sms_agent.options import SettingsError
from sms_agent.settings import Connection

log = logging.getLogger(__name__)

_UNSTATED_LIFETIME = 300.0


class Token(NamedTuple):
    value: str
    expires: float  # in seconds since the epoch


class Tokens:
    """Shares one token among a client's connections, and renews it halfway through its life."""

    def __init__(self, fetch: Callable[[], Token], extensions: dict[str, str]) -> None:
        self._fetch, self._extensions = fetch, extensions
        self._lock = threading.Lock()
        self._renew()  # now, since a client that cannot get a token does not say why

    def current(self) -> Token:
        with self._lock:
            if time.time() >= self._renew_at:
                try:
                    self._renew()
                except BusError as error:
                    log.warning("Could not renew the token: %s", error)
                    if time.time() >= self._token.expires:
                        raise
            return self._token

    def extensions(self) -> dict[str, str]:
        return self._extensions

    def _renew(self) -> None:
        self._token = self._fetch()
        self._renew_at = (time.time() + self._token.expires) / 2


def tokens_for(connection: Connection, password: str | None) -> Tokens | None:
    if connection.sasl_mechanism == "AWS_MSK_IAM":
        _require("aws_msk_iam_sasl_signer", "'msk' extra: pip install aws-msk-iam-sasl-signer-python")
        return Tokens(partial(_from_aws, connection.aws_region), {})
    if connection.sasl_mechanism == "OAUTHBEARER":
        _require("authlib", "'oauth' extra: pip install authlib requests")
        extensions = dict(entry.split("=", 1) for entry in connection.oauth_extension)
        return Tokens(partial(_from_provider, connection, password), extensions)
    return None


def _require(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise SettingsError(f"this --sasl-mechanism needs the {extra}")


def _from_provider(connection: Connection, secret: str | None) -> Token:
    """OAuth's client credentials grant."""
    from authlib.integrations.requests_client import OAuth2Session, OAuthError
    from requests import RequestException
    from requests.exceptions import SSLError

    url, trusted = connection.oauth_token_url, str(connection.oauth_ca_file or "") or True
    try:
        with OAuth2Session(connection.sasl_username, secret, scope=connection.oauth_scope) as session:
            answer = session.fetch_token(
                url, grant_type="client_credentials", timeout=connection.connect_timeout, verify=trusted
            )
        lifetime = float(answer.get("expires_in", _UNSTATED_LIFETIME))
        return Token(answer["access_token"], time.time() + lifetime)
    except OAuthError as error:
        raise BusError(
            f"{url} refused a token; check the user name, the password and --oauth-scope ({error})"
        ) from None
    except SSLError as error:
        raise BusError(f"no TLS with {url}; check --oauth-ca-file ({error})") from None
    except RequestException as error:
        raise Interrupted(f"cannot get a token from {url} ({error})") from None
    except OSError as error:
        raise BusError(f"cannot use --oauth-ca-file: {error}") from None
    except KeyError, TypeError, ValueError:
        raise BusError(f"{url} did not answer with a token; check --oauth-token-url") from None


def _from_aws(region: str | None) -> Token:
    """Signed with the credentials that AWS's own tools would find."""
    from aws_msk_iam_sasl_signer import MSKAuthTokenProvider

    try:
        value, expires = MSKAuthTokenProvider.generate_auth_token(region)
    except AttributeError:  # what the signer raises when it finds none
        raise BusError("found no AWS credentials to sign in to MSK with") from None
    except Exception as error:  # botocore has no common type for its providers' failures
        raise Interrupted(f"cannot get AWS credentials: {error}") from None
    return Token(value, expires / 1000)
