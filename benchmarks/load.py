"""A steady stream of submissions, half by the phone form and half by the API, on each stack.

They arrive at random moments whether or not earlier ones are done. Each is timed from when it was due until its sender,
asking every 150 ms, holds the result.
"""

import json
import random
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import numpy as np
import psutil
import urllib3

from tests.faults import service_on

from .people import a_name, as_phone_form, real_people
from .report import table

STREAMS = {"Embedded": ("embedded", 5, 100), "PostgreSQL and Redis": ("servers", 20, 300)}  # a second, and seconds
POLL = 0.15  # seconds, which is when the result page first asks
http = urllib3.PoolManager(maxsize=64, retries=False, timeout=30)


def ask(method, address, expected, headers, body=None):
    answer = http.request(method, address, body=body, headers=headers, redirect=False)
    if answer.status not in expected:
        raise RuntimeError(f"{method} answered {answer.status}")
    return answer


def by_api(service, person):
    headers = {"Authorization": f"Token {service.token}", "Content-Type": "application/json"}
    address, body = f"{service.address}/api/v1/assessments/", {"patient": {"name": a_name()}, "answers": person}
    sent = ask("POST", address, [202], headers, json.dumps(body)).json()
    return lambda: ask("GET", f"{address}{sent['id']}/", [200], headers).json()["status"] == "done"


def by_phone(service, person):
    form, headers = as_phone_form(person), {"Content-Type": "application/x-www-form-urlencoded"}
    answer = ask("POST", service.form, [200, 302], headers, urlencode(form))
    if answer.status == 200:  # an unusual height or weight, which the form asks about once
        sure = dict(re.findall(r'name="(\w+_sure)" value="([^"]+)"', answer.data.decode()))
        answer = ask("POST", service.form, [302], headers, urlencode(form | sure))
    cookies = {"Cookie": "; ".join(one.split(";")[0] for one in answer.headers.getlist("Set-Cookie"))}
    address, asking = service.address + answer.headers["Location"], cookies | {"HX-Request": "true"}
    return lambda: b"chart-title" in ask("GET", address, [200, 204], asking).data


def timed(send, service, person, due):
    has_result = send(service, person)
    while time.monotonic() < due + 30:
        time.sleep(POLL)
        if has_result():
            return time.monotonic() - due
    raise TimeoutError


def measure(stack, rate, seconds):
    people = real_people(rate * seconds)
    moments = sorted(random.uniform(0, seconds) for _ in people)
    with tempfile.TemporaryDirectory() as folder, service_on(stack, folder) as (service, _):
        launcher = service.start("--port", service.port)
        service.add_clinic()
        service.assess(people[0])
        web = psutil.Process(launcher.pid)
        parts = [web, next(one for one in web.children() if "scoring" in one.cmdline())]
        sent, memory, start = [], {}, time.monotonic()
        psutil.cpu_percent()
        with ThreadPoolExecutor(64) as senders:
            for number, (person, moment) in enumerate(zip(people, moments, strict=True)):
                time.sleep(max(0, start + moment - time.monotonic()))
                sent.append(senders.submit(timed, (by_api, by_phone)[number % 2], service, person, start + moment))
                if (fifth := int(5 * moment / seconds)) not in memory:
                    memory[fifth] = [part.memory_info().rss / 1e6 for part in parts]
        memory[5], busy = [part.memory_info().rss / 1e6 for part in parts], psutil.cpu_percent()
        times, log = (
            [1000 * one.result() for one in sent if not one.exception()],
            "".join(one.log.read_text() for one in service.started),
        )
    return {
        "Submissions": f"{len(sent):,}, {rate} a second for {seconds} s",
        "Errors, for senders and in the log": f"{len(sent) - len(times)} and {len(re.findall('ERROR|locked', log))}",
        "Submit to result, median": f"{np.median(times):.0f} ms",
        "95th percentile": f"{np.percentile(times, 95):.0f} ms",
        "Longest": f"{max(times):.0f} ms",
        "Both cores busy, with the senders": f"{busy:.0f} %",
        "Web process, MB after each fifth of the run": ", ".join(f"{memory[fifth][0]:.0f}" for fifth in range(1, 6)),
        "Scoring worker, the same": ", ".join(f"{memory[fifth][1]:.0f}" for fifth in range(1, 6)),
    }


if __name__ == "__main__":
    random.seed(0)
    found = {name: measure(*stream) for name, stream in STREAMS.items()}
    table("Load", ["", *found], [[name, *(one[name] for one in found.values())] for name in found["Embedded"]])
