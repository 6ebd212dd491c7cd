import re
import shutil

import pytest
import urllib3

from tests.deploy.stack import VARIABLE, Stack, compose, instructions
from tests.people import phone_form
from tests.service import ADD_A_CLINIC, ROOT, Unavailable, postgres_and_redis, wait_for


@pytest.fixture
def stack(tmp_path):
    if not shutil.which("caddy"):
        pytest.skip("needs Caddy on the PATH")
    try:
        with postgres_and_redis() as servers, Stack(tmp_path, servers["DATABASE_URL"], FORMS_PER_ADDRESS="1") as stack:
            yield stack
    except Unavailable as reason:
        pytest.skip(str(reason))


def test_only_the_proxy_is_published_nothing_runs_as_root_and_no_secret_has_a_default():
    services = compose(DOMAIN="check.example.org", SECRET_KEY="a", POSTGRES_PASSWORD="b", REDIS_PASSWORD="c")
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
    assert {service["restart"] for service in services.values()} == {"unless-stopped"}
    assert dict(instructions())["USER"] == "nobody"
    variables = VARIABLE.findall((ROOT / "compose.yaml").read_text())
    assert {kind for name, kind, _ in variables if re.search("KEY|PASSWORD", name)} == {"?"}


def test_the_images_commands_give_a_patient_a_result_over_https(stack):
    assert not stack.is_healthy("web")
    for name in ("redis", "proxy", "scoring", "training", "web"):
        stack.up(name)
    for name in ("redis", "web"):
        wait_for(lambda name=name: stack.is_healthy(name), pause=0.5)
    wait_for(lambda: f"https://{stack.domain}/setup/" in stack.log("web"))
    form = stack.execute("web", "diabetesapp", "shell", "--no-imports", "-c", ADD_A_CLINIC)[0].split()[0]

    wait_for(lambda: "certificate obtained" in stack.log("proxy"))
    authority = next(stack.folder.rglob("authorities/local/root.crt"))
    phone, another_phone = (
        urllib3.connection_from_url(
            f"https://{stack.domain}", ca_certs=authority, retries=False, source_address=(at, 0)
        )
        for at in ("127.0.0.1", "127.0.0.2")
    )
    sent = phone.request("POST", form, fields=phone_form(weight="104", family_diabetes="yes", lang="es"))
    assert (sent.status, "Secure" in sent.headers["Set-Cookie"]) == (302, True)
    result, cookie = sent.headers["Location"], {"Cookie": sent.headers["Set-Cookie"].split(";")[0]}

    claiming = {"fields": phone_form(), "headers": {"X-Forwarded-For": "127.0.0.3"}}
    assert [sender.request("POST", form, **claiming).status for sender in (phone, another_phone)] == [429, 302]

    def read(path):
        return phone.request("GET", path, headers=cookie).data.decode()

    wait_for(lambda: "Una mujer típica" in read(result), 120, pause=0.3)  # words of the chart
    assert re.search(r"<svg.*Diabetes en la familia cercana.*</svg>", page := read(result), re.DOTALL)
    assert ".advice" in read(re.search(r'rel="stylesheet" href="([^"]+)"', page)[1])
    for name in ("scoring", "training"):
        wait_for(lambda name=name: stack.is_healthy(name), pause=0.5)
    assert [worker.poll() for worker in stack.processes["scoring"]] == [None, None]

    stack.processes["web"][0].terminate()
    assert stack.processes["web"][0].wait(10) == 0
    assert not stack.is_healthy("web")
    assert phone.request("GET", result, headers=cookie).status == 502
    wait_for(lambda: '"status":502' in stack.log("proxy"))
    logs = "".join(map(stack.log, stack.processes))
    assert not [secret for secret in (result.split("/")[2], cookie["Cookie"][7:], "Ada Example") if secret in logs]
