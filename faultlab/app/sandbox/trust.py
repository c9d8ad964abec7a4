"""Makes the app's commands trust the run's authority: by variables, and by covering the files that ignore those."""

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
_WITHOUT_BUNDLES = {"node_modules", ".git", ".next", "__pycache__"}
_DEEPEST = 8
"""As in vendor/bundle/ruby/3.3.0/gems/stripe-13.0.0/lib/data."""


class Trust:
    def __init__(self, folder: Path, authority: Authority, manifest: Manifest) -> None:
        self.folder, self._authority, self._manifest = folder, authority, manifest
        self.file = folder / "roots.pem"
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
            with suppress(OSError):
                texts.append((self._manifest.folder / file).read_text(errors="replace"))
        self.folder.mkdir()
        self.file.write_text("\n".join(texts))
        root = pkcs12.PKCS12Certificate(x509.load_pem_x509_certificate(texts[0].encode()), b"faultlab")
        self._java_file.write_bytes(pkcs12.serialize_java_truststore([root], NoEncryption()))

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
            found += [f"{parent}/{name}" for name in _BUNDLE_NAMES.intersection(files)]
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
