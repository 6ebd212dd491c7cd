import re
from html import unescape


def hidden_inputs(page):
    """What a browser would send back with any button."""
    return {name: unescape(value) for name, value in re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page)}
