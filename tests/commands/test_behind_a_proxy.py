"""Two real web processes with PUBLIC_URL set. The test plays the proxy."""

import re
from contextlib import closing
from http.client import HTTPConnection
from itertools import cycle
from urllib.parse import urlencode, urlsplit

import pytest

from tests.people import phone_form
from tests.service import PASSWORD, Service, free_port
from tests.staff import code, key_on

SITE, LOGIN, FORGOT = "https://check.example.org", "/accounts/login/", "/accounts/forgot/"


class Visitor:
    """Each request goes to the other process."""

    def __init__(self, service, address):
        self.ports, self.address, self.cookies, self.set_cookies = cycle(service.ports), address, {}, []

    def open(self, path, form=None, claims=""):
        headers = {
            "Host": "check.example.org",
            "Origin": SITE,
            "X-Forwarded-For": f"{claims}, {self.address}" if claims else self.address,
            "Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items()),
            "Content-Type": "application/x-www-form-urlencoded",
        }
        body = form and urlencode(form | {"csrfmiddlewaretoken": self.cookies.get("__Host-csrf", "")})
        with closing(HTTPConnection("127.0.0.1", next(self.ports))) as connection:
            connection.request("POST" if form else "GET", path, body, headers)
            response = connection.getresponse()
            self.path, page = path, response.read().decode()
        self.set_cookies += response.headers.get_all("Set-Cookie", [])
        self.cookies = dict(re.match("(.*?)=(.*?);", cookie).groups() for cookie in self.set_cookies)
        return self.open(response.headers["Location"]) if response.status == 302 else page

    def sign_in(self, username, password="wrong"):
        self.open(LOGIN)
        return self.open(LOGIN, {"login": username, "password": password})


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    mail = {"EMAIL_URL": f"smtp://127.0.0.1:{free_port()}", "EMAIL_FROM": "clinic@example.org"}  # nothing is sent
    with Service(tmp_path_factory.mktemp("proxied"), PUBLIC_URL=SITE, **mail) as service:
        service.ports = [service.port, free_port()]
        for port in service.ports:
            assert f"{SITE}/setup/" in service.start("web", "--bind", port).log.read_text()
        service.add_clinic()
        yield service


def test_staff_sign_in_with_a_second_factor_and_secure_cookies(service):
    first, second = Visitor(service, "192.0.2.1"), Visitor(service, "2001:db8::1")
    key = key_on(first.sign_in("admin", PASSWORD))
    assert "Your recovery codes" in first.open(first.path, {"code": code(key)})
    assert "Enter your code" in second.sign_in("admin", PASSWORD)
    assert "No patients yet" in second.open(second.path, {"code": code(key, 1)})
    assert set(second.cookies) == {"__Host-csrf", "__Host-session"}
    assert all("Secure" in cookie and "HttpOnly" in cookie for cookie in second.set_cookies)


def test_wrong_passwords_are_counted_across_processes_and_addresses(service):
    visitors = [Visitor(service, f"192.0.2.{10 + number}") for number in range(6)]
    for visitor in visitors[::2]:
        next(visitor.ports)
    assert ["Too many wrong tries" in visitor.sign_in("sam") for visitor in visitors] == [False] * 5 + [True]


def test_a_limit_on_one_address_takes_the_proxys_word_and_not_the_visitors(service):
    """By the smallest such limit, which is on asking for a reset link."""
    visitor, neighbour = Visitor(service, "192.0.2.20"), Visitor(service, "192.0.2.21")
    visitor.open(FORGOT), neighbour.open(FORGOT)
    pages = [visitor.open(FORGOT, {"who": f"nobody{number}"}, claims=f"198.51.100.{number}") for number in range(31)]
    assert ["Too many tries" in page for page in pages] == [False] * 30 + [True]
    assert "on its way" in neighbour.open(FORGOT, {"who": "nobody"}, claims=visitor.address)


def test_wrong_birth_dates_are_counted_across_processes_and_addresses(service):
    patient, guesser, answers = Visitor(service, "192.0.2.30"), Visitor(service, "192.0.2.31"), phone_form()
    assert "on its way" in patient.open(urlsplit(service.form).path, answers)
    born = {name: value for name, value in answers.items() if name.startswith("born_")}
    guesser.open(patient.path)
    pages = [guesser.open(patient.path, born | {"born_day": 20 + day}, f"198.51.100.{day}") for day in range(5)]
    assert ["no longer works" in page for page in pages] == [False] * 4 + [True]
    assert "no longer works" in guesser.open(patient.path, born)


def test_a_container_asks_after_its_health_over_plain_http(service):
    with closing(HTTPConnection("127.0.0.1", service.port)) as connection:
        connection.request("GET", "/health/")
        assert connection.getresponse().status == 200


def test_the_deployment_check_is_clean_and_a_short_key_is_refused(service):
    checked = service.run("check", "--deploy", "--fail-level", "WARNING")
    assert "no issues (0 silenced)" in checked.stdout, checked.stderr
    refused = Service(service.folder, PUBLIC_URL=SITE, SECRET_KEY="change me").run("check")
    assert (refused.returncode, "50 or more random characters" in refused.stderr) == (1, True)
