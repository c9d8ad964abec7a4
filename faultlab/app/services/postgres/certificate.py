"""The PostgreSQL proxy's certificate, and how the app comes to trust it."""

import ssl
from pathlib import Path

from faultlab.app.sandbox.network import LOOPBACK


class Certificate:
    """From an authority whose key is never stored, and is gone once this certificate is signed."""

    def __init__(self) -> None:
        import trustme

        authority = trustme.CA()
        self._root = authority.cert_pem.bytes()
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        # As PostgreSQL does.
        self.context.num_tickets = 0
        self.context.set_alpn_protocols(["postgresql"])
        authority.issue_cert(LOOPBACK, "localhost").configure_cert(self.context)

    def publish(self, folder: Path) -> dict[str, str]:
        """Write the authority's certificate there, and give the variables that lead clients to it."""
        alone, among_others = folder / "postgres-ca.pem", folder / "all-cas.pem"
        alone.write_bytes(self._root)
        usual = ssl.get_default_verify_paths().cafile
        among_others.write_bytes(self._root + (Path(usual).read_bytes() if usual else b""))
        return {"PGSSLROOTCERT": str(alone), "SSL_CERT_FILE": str(among_others)}
