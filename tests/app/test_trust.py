"""Each client trusts the run's authority with no edit. All of them run inside a loopback-only namespace."""

import json
import ssl
import sys
from pathlib import Path

import certifi
import pytest
from aiohttp import web

from faultlab.waits import SDK_TIMEOUT
from tests.support.installs import node_modules, python_env
from tests.support.needs import need

URL = "https://api.stripe.com/v1/customers/cus_1"
PYTHON = f"""
import httpx, requests, stripe, urllib.request
print(requests.get("{URL}").json()["id"], httpx.get("{URL}", trust_env=False).json()["id"])
print(urllib.request.urlopen("{URL}").status, stripe.Customer.retrieve("cus_1", api_key="sk_test_1").id)
"""
NODE = """
const ca = require('tls').rootCertificates[0];
require('https').get('https://other.example', { ca }).on('socket', (socket) =>
  socket.on('secureConnect', () => process.exit(console.log(socket.authorized))));
"""
# As Stripe's SDKs do it, with the names that the shims look for.
RUBY = f"""
require "net/http"
module Stripe
  class APIRequestor
    def self.sleep_time(retries, config: nil) = 0.5
  end
  class ConnectionManager
    def get(uri) = create_connection(uri).then {{ |http| [http.read_timeout, http.get(uri.path).code] }}
    private def create_connection(uri)
      http = Net::HTTP.new(uri.host, uri.port)
      http.use_ssl, http.read_timeout = true, 80
      http.cert_store = OpenSSL::X509::Store.new.tap {{ |store| store.add_file("roots.crt") }}
      http
    end
  end
end
puts Stripe::APIRequestor.sleep_time(1, config: 1), Stripe::ConnectionManager.new.get(URI("{URL}"))
"""
PHP = rf"""<?php
namespace Stripe\HttpClient;
function usleep($microseconds) {{ echo "$microseconds "; }}
class CurlClient {{
    private $timeout = 80;
    function get($sleepSeconds) {{
        $opts = [\CURLOPT_CAINFO => __DIR__ . '/../../data/ca-certificates.crt', \CURLOPT_CAPATH => __DIR__];
        $opts[\CURLOPT_TIMEOUT] = $this->timeout;
        usleep((int) ($sleepSeconds * 1000000));
        echo $opts[\CURLOPT_TIMEOUT], ' ';
        curl_setopt_array($call = curl_init('{URL}'), $opts);
        curl_exec($call);
    }}
}}
"""
CUSTOMER = '{"id": "cus_1", "object": "customer"}'
OTHER_ROOTS = Path(certifi.where()).read_text(encoding="utf-8")


@pytest.fixture
def run_inside(open_app, serve_stripe):
    async def stripe(request):
        return web.Response(text=CUSTOMER, content_type="application/json")

    async def run_inside(command, **settings):
        run_inside.app = app = await open_app(start=command, **settings)
        await serve_stripe(app, stripe)
        output = await app.run(command)
        assert output.status == 0, output.stderr
        return output.stdout

    return run_inside


@pytest.mark.parametrize("way", ["{}", "{} -I", "env -i {} -I"])
async def test_python_with_or_without_its_shim(run_inside, way):
    printed = await run_inside(f"{way.format(sys.executable)} call.py", files={"call.py": PYTHON})
    assert printed.split() == ["cus_1", "cus_1", "200", "cus_1"]
    assert Path(certifi.where()).read_text(encoding="utf-8") == OTHER_ROOTS


async def test_botocore(run_inside):
    script = "import botocore.awsrequest as aws, botocore.httpsession as http; "
    script += f"print(http.URLLib3Session().send(aws.AWSRequest('GET', '{URL}').prepare()).text)"
    python = python_env("botocore==1.40.0") / "python"
    assert await run_inside(f"{python} -I call.py", files={"call.py": script}) == f"{CUSTOMER}\n"


async def test_curl_with_its_variables_cleared(run_inside):
    need("curl")
    assert await run_inside(f"env -i curl -sS {URL}") == CUSTOMER


async def test_node_with_roots_of_its_own(run_inside):
    need("node")
    assert await run_inside("node call.js", files={"call.js": NODE}) == "true\n"


async def test_the_apps_own_authority_is_still_trusted(open_app):
    app = await open_app(files={"mine.pem": OTHER_ROOTS}, env={"SSL_CERT_FILE": "mine.pem"})
    counts = [
        len(ssl.create_default_context(cafile=it).get_ca_certs()) for it in (app.sandbox.trust.file, certifi.where())
    ]
    assert counts[0] == counts[1] + 1


async def test_an_sdk_like_rubys_trusts_it_and_does_not_wait(run_inside):
    need("ruby")
    printed = await run_inside("ruby call.rb", files={"call.rb": RUBY, "roots.crt": OTHER_ROOTS})
    assert printed.split() == ["0", str(SDK_TIMEOUT), "200"]
    assert run_inside.app.shell.shims == {"ruby", "ruby-sdk"}


async def test_an_sdk_like_phps_trusts_it_and_does_not_wait(run_inside, open_app):
    need("php")
    client, roots = (
        f"vendor/stripe/stripe-php/{it}" for it in ("lib/HttpClient/CurlClient.php", "data/ca-certificates.crt")
    )
    files = {
        client: PHP,
        roots: OTHER_ROOTS,
        "call.php": rf"<?php require '{client}'; (new Stripe\HttpClient\CurlClient)->get(1);",
    }
    assert await run_inside("php call.php", files=files) == f"0 {SDK_TIMEOUT:.0f} {CUSTOMER}"
    assert run_inside.app.shell.shims == {"php-sdk"}
    assert [(open_app.folder / it).read_text() for it in (client, roots)] == [PHP, OTHER_ROOTS]


async def test_stripes_own_command_line_program(run_inside):
    stripe = node_modules({"@stripe/cli": "1.52.0"}) / ".bin/stripe"
    printed = await run_inside(f"{stripe} customers retrieve cus_1 --api-key {{secret_key}}")
    assert json.loads(printed)["id"] == "cus_1"
