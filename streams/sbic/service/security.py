"""How clients encrypt their connections to Kafka, and prove who they are. Quick to import."""

import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from sbic.errors import BadInput

Mechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]
PASSWORD_VARIABLE = "SBIC_SASL_PASSWORD"


@dataclass(frozen=True)
class Tls:
    """PEM files. Without `ca` the system's authorities are trusted. Host names are checked."""

    ca: Path | None = None
    cert: Path | None = None
    key: Path | None = None

    def __post_init__(self) -> None:
        if bool(self.cert) != bool(self.key):
            raise BadInput(
                f"{self.cert or self.key} is half of a client's identity, which is a certificate"
                " and its key. Give both --tls-cert and --tls-key."
            )
        self.context()

    def context(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.ca)
        except OSError as error:
            raise BadInput(
                f"--tls-ca {self.ca} cannot be read as PEM certificates ({error.strerror}). Give"
                " the certificate of the authority that signed the brokers'."
            ) from error
        # Python 3.13 turns this on, and would refuse brokers that librdkafka accepts.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        try:
            if self.cert:  # With no password at all, OpenSSL would ask the terminal for one.
                context.load_cert_chain(self.cert, self.key, password="")
        except OSError as error:
            raise BadInput(
                f"--tls-cert {self.cert} and --tls-key {self.key} cannot be read as a certificate"
                f" and its key ({error.strerror}). Give both as PEM, with the key unencrypted."
            ) from error
        return context

    def client_config(self) -> dict[str, Any]:
        files = {"ca": self.ca, "certificate": self.cert, "key": self.key}
        return {f"ssl.{kind}.location": str(path) for kind, path in files.items() if path}


@dataclass(frozen=True)
class Sasl:
    """A login. PLAIN without TLS is refused unless `allow_plaintext` is true."""

    mechanism: Mechanism
    username: str
    password: str = field(repr=False)
    allow_plaintext: bool = False

    @classmethod
    def read(
        cls,
        mechanism: Mechanism | None,
        username: str | None,
        file: Path | None,
        allow_plaintext: bool = False,
    ) -> "Sasl":
        """Take the password from `file`, or else from the environment: arguments are public."""
        password = (
            read_secret("--sasl-password-file", file) if file else os.environ.get(PASSWORD_VARIABLE)
        )
        if mechanism and username and password:
            return cls(mechanism, username, password, allow_plaintext)
        parts = {
            "--sasl-mechanism": mechanism,
            "--sasl-username": username,
            f"a password in --sasl-password-file or {PASSWORD_VARIABLE}": password,
        }
        missing = " and ".join(name for name, value in parts.items() if not value)
        raise BadInput(f"SASL takes a mechanism, a user name and a password. Give {missing}.")

    def check_plaintext_allowed(self, brokers: str) -> None:
        """Raise `BadInput` if a connection without TLS would expose the password.

        Loopback is not exempt: a client also logs in to every host that `brokers` advertise.
        """
        if self.mechanism.upper() == "PLAIN" and not self.allow_plaintext:
            raise BadInput(
                f"SASL PLAIN without TLS would send the password of {self.username!r} unencrypted"
                f" to {brokers} and to every broker that it advertises. Give --tls to encrypt it."
                " On a trusted network, give --sasl-allow-plaintext, or in Python"
                " Sasl(..., allow_plaintext=True)."
            )

    def client_config(self) -> dict[str, Any]:
        return {
            "sasl.mechanism": self.mechanism,
            "sasl.username": self.username,
            "sasl.password": self.password,
        }


def read_secret(option: str, file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig").rstrip("\r\n")
    except (OSError, UnicodeDecodeError) as error:
        why = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise BadInput(  # A decoding error holds the file's bytes, so it is not passed on.
            f"{option} {file} cannot be read ({why}). Give a text file that holds only the secret."
        ) from None
