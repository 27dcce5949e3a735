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
_PLACEHOLDER = (
    r"""(?i)x{4}|\*\*|[<>${}()'"]|^(.)\1*$|pass|secret|token|example|change|your|dummy|test|^x-oauth-basic$"""
)
# A service that the job itself starts has a bare name, and its password protects nothing.
_OWN_SERVICE = r"@(?:[\w-]+|127\.0\.0\.1|\$\S*|[\w.-]*\.(?:local|test)|(?:[\w.-]+\.)?example\.\w+)(?![\w.-])"


def written_secrets(text: str) -> list[tuple[int, int]]:
    """Where each password in a URL, and each access token of a well-known form, starts and ends."""
    patterns = [_IN_A_URL] * ("://" in text) + [_TOKEN] * any(prefix in text for prefix in _TOKEN_PREFIXES)
    found = sorted(match.span(match.lastindex or 0) for pattern in patterns for match in re.finditer(pattern, text))
    return [span for before, span in zip([(0, 0), *found], found, strict=False) if span[0] >= before[1]]


def real_secrets(text: str) -> list[tuple[int, int]]:
    """Those of `written_secrets` that are no placeholder and protect something."""
    return [
        (start, end)
        for start, end in written_secrets(text)
        if not re.search(_PLACEHOLDER, text[start:end]) and not re.match(_OWN_SERVICE, text[end : end + 300])
    ]
