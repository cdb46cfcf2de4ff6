"""Whose requests the server answers. The names are made up, and every request goes to loopback."""

import socket

import pytest

pytestmark = pytest.mark.filterwarnings("ignore:This model")
BODY = {"texts": ["Ana left."]}
REBOUND = {"Host": "evil.example:8000", "Origin": "http://evil.example:8000"}


@pytest.mark.parametrize("host", ["evil.example:8000", "localhost.evil.example", "127.0.0.1.evil.example", "[", ""])
def test_a_local_server_refuses_other_names(serve, host):
    client = serve()
    for path, body in (("/predict", BODY), ("/model", None), ("/", None), ("/label-studio/predict", {"tasks": []})):
        status, answer = client(path, body, Host=host)
        assert status == 403
        assert "--allow-host" in answer["detail"]


def test_it_answers_to_the_names_of_this_machine(serve):
    client = serve()
    for host in ("LocalHost.:80", "[::1]:80", "192.0.2.7", "a.localhost", "host.docker.internal", socket.gethostname()):
        assert client("/predict", BODY, Host=host)[0] == 200, host


@pytest.mark.parametrize("origin", ["https://evil.example", "null", "http://localhost:3000", "http://192.0.2.7:8000"])
@pytest.mark.parametrize("is_local", [True, False])
def test_another_origins_page_is_refused(serve, origin, is_local):
    client = serve(is_local=is_local)
    headers = {"Host": "localhost:8000", "Origin": origin, "Content-Type": "text/plain"}
    assert client("/predict", BODY, **headers)[0] == 403
    assert client("/", "text=a", **headers)[0] == 403


def test_its_own_page_is_answered_even_through_a_proxy_that_rewrites_the_host(serve):
    client = serve()
    assert client("/", "text=a", Host="localhost:8000", Origin="http://localhost:8000")[0] == 200
    assert client("/", "text=a", **{"Origin": "https://ner.example", "Sec-Fetch-Site": "same-origin"})[0] == 200


@pytest.mark.parametrize(("is_local", "way"), [(False, {}), (True, {"X-Forwarded-For": "192.0.2.7"})])
def test_through_a_network_or_a_proxy_a_program_may_use_any_name_and_a_page_may_not(serve, is_local, way):
    client = serve(is_local=is_local)
    for path, body in (("/predict", BODY), ("/health", None), ("/label-studio/health", None)):
        assert client(path, body, Host="tagger:8000", **way)[0] == 200
    assert client("/predict", BODY, **REBOUND, **way)[0] == 403
    assert client("/model", Host=REBOUND["Host"], **way)[0] == 403


def test_with_a_token_any_name_will_do(serve):
    client = serve(token="sesame")
    assert client("/model", Host="ner.example", Authorization="Bearer sesame")[0] == 200
    assert client("/predict", BODY, **REBOUND)[0] == 401


def test_an_allowed_name_is_a_host_and_an_origin(serve):
    client = serve(allowed=["ner.example"])
    assert client("/model", Host="ner.example")[0] == 200
    assert client("/", "text=a", Origin="http://ner.example:8080")[0] == 200
    assert client("/predict", BODY, **REBOUND)[0] == 403
