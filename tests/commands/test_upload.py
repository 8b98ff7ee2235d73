import socket
import ssl
import subprocess

import pytest
from support.bytebin import Bytebin
from support.endstone import saved_in
from support.spark import Profile

FAULTS = {
    413: "answered 413 (too large)",
    429: "answered 429 (too many requests",
    404: "answered 404",
    500: "answered 500",
    302: "answered 302",
    200: "held no key",
    "nonsense": "held no key",
    "reset": "reset",
    "stall": "too slow",
}


def stop_and_fail(host):
    host.spark("profiler start --comment kept")
    reply = host.spark("profiler stop", until="Saved the profile")
    assert "The upload failed" in reply and "Open the" not in reply
    assert Profile(saved_in(reply)).metadata.comment == "kept"
    assert saved_in(reply).parent == host.data / "profiles"
    return reply


def test_a_failed_upload_leaves_a_file(host, bytebin):
    for bytebin.fault, cause in FAULTS.items():
        assert cause in stop_and_fail(host)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host.configure(f'bytebinUrl = "http://127.0.0.1:{closed.getsockname()[1]}"')
        assert "connect" in stop_and_fail(host)
    assert len(host.files()) == len(FAULTS) + 1


def test_certificates_are_verified(start_host, tmp_path):
    def certify(name, address):
        file = tmp_path / f"{name}.pem"
        request = [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
            "-subj",
        ]
        options = [f"/CN={name}", "-addext", f"subjectAltName=IP:{address}", "-keyout", file, "-out", file]
        subprocess.run(request + options, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(file)
        return file.read_text(), Bytebin(tls=context)

    good, misnamed = certify("good", "127.0.0.1"), certify("misnamed", "127.0.0.2")
    (tmp_path / "trusted.pem").write_text(good[0] + misnamed[0])
    host = start_host(variables={"SSL_CERT_FILE": str(tmp_path / "trusted.pem")})
    for _, bytebin in [misnamed, certify("unknown", "127.0.0.1")]:
        with bytebin:
            host.configure(bytebin.config)
            assert "certificate" in stop_and_fail(host) and not bytebin.arrived.is_set()
    with good[1] as bytebin:
        host.configure(bytebin.config)
        assert Profile(bytebin.linked_in(host.spark("profiler stop", until="Open the")))


@pytest.mark.sanitized
def test_a_profile_that_can_go_nowhere_is_not_lost(host, bytebin):
    (host.data / "profiles").write_text("in the way")
    host.spark("profiler start --comment kept")
    reply = host.spark("profiler stop --save-to-file")
    assert "Cannot write" in reply and "keeps running" in reply
    bytebin.fault = 500
    assert "waits in memory" in host.control("profiler", "stop").stderr
    (host.data / "profiles").unlink()
    assert Profile(saved_in(host.expect("Saved the"))).metadata.comment == "kept"
