"""Asks for pages as a browser does, and checks where it ends up."""

import gzip
import re
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, Request, build_opener

from urllib3 import encode_multipart_formdata

from tests.pages import hidden_inputs
from tests.service import PASSWORD

RECORD = r"/patients/[0-9a-f-]{36}/"
SIGN_IN = "/accounts/login/"


class Browser:
    """An error's status raises. `path` is where the redirects led."""

    def __init__(self, clinic):
        self.site, self.cookies = clinic.address, HTTPCookieProcessor()
        self.opener = build_opener(self.cookies)

    def fetch(self, path, body=None, headers=()):
        with self.opener.open(Request(self.site + path, body, {"Accept-Encoding": "gzip", **dict(headers)})) as answer:
            self.path, content = answer.url.removeprefix(self.site), answer.read()
            return gzip.decompress(content) if answer.headers["Content-Encoding"] == "gzip" else content

    def open(self, path, holding="</html>"):
        """`holding` is a pattern that the right page has."""
        page = self.fetch(path).decode()
        assert self.path == path, f"{path} led to {self.path}"
        assert re.search(holding, page), f"{path} lacks {holding}"
        return page

    def send(self, path, form, leads_to=None):
        """A file's value is its name and content."""
        token = next((cookie.value for cookie in self.cookies.cookiejar if cookie.name == "csrftoken"), "")
        if any(isinstance(value, tuple) for value in form.values()):
            body, kind = encode_multipart_formdata(form)
        else:
            body, kind = urlencode(form).encode(), "application/x-www-form-urlencoded"
        content = self.fetch(path, body, {"X-CSRFToken": token, "Content-Type": kind})
        assert not leads_to or re.fullmatch(leads_to, self.path), f"{path} led to {self.path}"
        return content

    def blank_form(self, path):
        return hidden_inputs(self.open(path))

    def sign_in(self, username="admin"):
        self.open(SIGN_IN)
        self.send(SIGN_IN, {"login": username, "password": PASSWORD}, leads_to="/")
        return self
