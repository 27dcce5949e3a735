"""Credentials that are written out in a text."""

import re

_NOT_COMPUTED = r"""(?!["'\\]*(?:[$+]|%\w+%|\{\{))"""
_IN_A_URL = (
    rf"://[^/\s:@]{{0,200}}:{_NOT_COMPUTED}([^/\s@]{{1,500}})(?=@)"
    rf"|[?&](?i:(?:private_|access_|api_|auth_)?token|api_?key|password|client_secret)={_NOT_COMPUTED}([\w.~%-]{{8,}})"
    r"|://([0-9a-f]{32,64})(?=@)"
    r"|hooks\.slack\.com/services/T\w+/B\w+/(\w{20,})"
)
_TOKEN_PREFIXES = ("glpat-", "glptt-", "gldt-", "glrt-", "ghp_", "gho_", "ghs_", "github_pat_", "xoxb-", "xoxp-", "hf_")
_TOKEN = rf"\b(?:{'|'.join(_TOKEN_PREFIXES)})((?=[\w-]{{0,60}}[A-Z0-9])[\w-]{{20,}})"


def written_secrets(text: str) -> list[tuple[int, int]]:
    """Where each password in a URL, and each access token of a well-known form, starts and ends."""
    patterns = [_IN_A_URL] * ("://" in text) + [_TOKEN] * any(prefix in text for prefix in _TOKEN_PREFIXES)
    found = sorted(match.span(match.lastindex or 0) for pattern in patterns for match in re.finditer(pattern, text))
    return [span for before, span in zip([(0, 0), *found], found, strict=False) if span[0] >= before[1]]
