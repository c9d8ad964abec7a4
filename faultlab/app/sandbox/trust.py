"""Makes the app's commands trust the run's authority: by variables, and by covering the files that ignore those."""

import hashlib
import os
import re
import shutil
import ssl
from collections.abc import Iterator, Mapping
from contextlib import suppress
from glob import escape, glob
from pathlib import Path

from faultlab.app.sandbox.authority import Authority
from faultlab.manifest import Manifest

TRUST_FOLDER = "trust"
"""In the sandbox's folder. It is laid out like /etc/ssl/certs, whose place it takes in a container."""
_VARIABLES = (
    "SSL_CERT_FILE",  # OpenSSL and so Python, Ruby and PHP; Go, .NET, and Rust's native roots
    "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE",
    "HTTPLIB2_CA_CERTS",
    "AWS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",  # Bun too
    "DENO_CERT",
    "NIX_SSL_CERT_FILE",
)
_SYSTEM_FILES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)
_IN_PYTHON_PACKAGES = ("certifi/cacert.pem", "stripe/data/ca-certificates.crt", "botocore/cacert.pem")
_BUNDLE_NAMES = {"cacert.pem", "ca-certificates.crt"}
_MOST_PRIVATE_ROOTS = 3
"""A file with no more is likely the app's own authority, and is left as it is."""
_WITHOUT_BUNDLES = {"node_modules", ".git", ".next", "__pycache__"}
_DEEPEST = 8
"""As in vendor/bundle/ruby/3.3.0/gems/stripe-13.0.0/lib/data."""


class Trust:
    def __init__(self, folder: Path, authority: Authority, manifest: Manifest) -> None:
        self.folder, self._authority, self._manifest = folder, authority, manifest
        self.file = folder / "ca-certificates.crt"
        """What the app trusts, as PEM."""
        self._java_file = folder / "roots.p12"

    def write(self, inherited: Mapping[str, str], *, keep_usual_roots: bool) -> None:
        """The usual roots take long to load, and most apps can reach no server that they would vouch for."""
        from cryptography import x509
        from cryptography.hazmat.primitives.serialization import NoEncryption, pkcs12

        files = [self._manifest.app.env.get(name) for name in _VARIABLES]
        if keep_usual_roots:
            files += [*(inherited.get(name) for name in _VARIABLES), ssl.get_default_verify_paths().cafile]
        texts = [self._authority.certificate]
        for file in dict.fromkeys(filter(None, files)):
            texts += _certificates(self._manifest.folder / file)
        self.folder.mkdir(exist_ok=True)
        self.file.write_text("\n".join([*texts, ""]))
        root = x509.load_pem_x509_certificate(texts[0].encode())
        # OpenSSL finds a root in a folder by this hash of its name, in lower case and without the outer two bytes.
        name = x509.Name([x509.NameAttribute(it.oid, str(it.value).lower()) for it in root.subject]).public_bytes()
        digest = hashlib.sha1(name[2:], usedforsecurity=False).digest()
        (self.folder / f"{digest[3::-1].hex()}.0").write_text(texts[0])
        store = pkcs12.serialize_java_truststore([pkcs12.PKCS12Certificate(root, b"faultlab")], NoEncryption())
        self._java_file.write_bytes(store)

    def variables(self, env: Mapping[str, str]) -> dict[str, str]:
        java = f'"-Djavax.net.ssl.trustStore={self._java_file}" -Djavax.net.ssl.trustStoreType=PKCS12'
        return dict.fromkeys(_VARIABLES, str(self.file)) | {
            "SSL_CERT_DIR": str(self.folder),
            # Of two settings the last wins.
            "JAVA_TOOL_OPTIONS": f"{env.get('JAVA_TOOL_OPTIONS', '')} {java} -Dhttp.nonProxyHosts=*".lstrip(),
        }

    def bundles(self, path: str) -> set[str]:
        """The files of roots that the system, the app and its Pythons have. `path` is the app's PATH."""
        found = [*_SYSTEM_FILES]
        prefixes = {os.path.expanduser("~/.local"), "/usr/local", *self._pythons(path)}
        for parent, folders, files in os.walk(self._manifest.folder):
            named = (Path(parent, name) for name in _BUNDLE_NAMES.intersection(files))
            found += [str(it) for it in named if len(_certificates(it)) > _MOST_PRIVATE_ROOTS]
            venvs = {name for name in folders if os.path.exists(f"{parent}/{name}/pyvenv.cfg")}
            prefixes |= {f"{parent}/{name}" for name in venvs}
            is_deep = parent.count("/") - str(self._manifest.folder).count("/") >= _DEEPEST
            folders[:] = [] if is_deep else {*folders} - venvs - _WITHOUT_BUNDLES
        for prefix in prefixes:
            for name in _IN_PYTHON_PACKAGES:
                found += glob(f"{escape(prefix)}/lib/python3*/*-packages/{name}")
        return {os.path.realpath(it) for it in found if os.path.isfile(it)}

    def _pythons(self, path: str) -> Iterator[str]:
        """The prefixes of those on PATH, and of any program that a command names in full."""
        commands = " ".join(str(it) for _, table in self._manifest.tables() for it in table.model_dump().values())
        yield from re.findall(r"""(/[^\s'"=:]*)/bin/\w""", commands)
        for name in ("python", "python3"):
            if program := shutil.which(name, path=path):
                yield str(Path(program).parents[1])


def _certificates(file: Path) -> list[str]:
    """And nothing else that the file holds, such as a key."""
    with suppress(OSError):
        text = file.read_text(errors="replace") if file.is_file() else ""
        return re.findall(r"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----", text, re.ASCII)
    return []
