"""Configurations that are past a limit, or that would take for ever if it were not there."""

JOB = "job:\n  script: make\n"


def _lines(template, count):
    return "".join(template.format(n=n, before=n - 1) for n in range(1, count + 1))


def _entry(text, **others):
    return {".gitlab-ci.yml": text} | {f"{name}.yml": other for name, other in others.items()}


# Each gives the files, and words that a finding or a note on what was not read must hold.
PAST_A_LIMIT = {
    "brackets": lambda: (_entry("a: " + "[" * 100_000 + "]" * 100_000), "100 levels"),
    "open brackets": lambda: (_entry("a: " + "{a: " * 100_000), "100 levels"),
    "dashes": lambda: (_entry("a:\n" + "- " * 100_000 + "x"), "100 levels"),
    "aliases": lambda: (
        _entry(".a0: &a0 [x]\n" + _lines(".a{n}: &a{n} [*a{before}, *a{before}, *a{before}]\n", 60)),
        "500,000",
    ),
    "alias chain": lambda: (_entry(".a0: &a0 [x]\n" + _lines(".a{n}: &a{n} [*a{before}]\n", 5000)), "100 levels"),
    "references": lambda: (
        _entry(
            ".a0: [x]\n"
            + _lines(".a{n}: [!reference [.a{before}], !reference [.a{before}]]\n", 60)
            + "job:\n  script: !reference [.a60]\n"
        ),
        "500,000",
    ),
    "reference chain": lambda: (
        _entry(_lines(".a{before}: !reference [.a{n}]\n", 5000) + ".a5000: [x]\n" + JOB),
        "limit of 100",
    ),
    "extends chain": lambda: (
        _entry(_lines(".a{before}: {{extends: .a{n}}}\n", 5000) + ".a5000: {tags: [x]}\n" + JOB),
        "11 levels",
    ),
    "include cycle": lambda: (_entry("include: a.yml\n" + JOB, a="include: b.yml\n", b="include: a.yml\n"), "circle"),
    "include fan": lambda: (
        _entry(
            "include: f0.yml\n" + JOB,
            f40="a: {script: x}",
            **{f"f{n}": f"include: [f{n + 1}.yml, f{n + 1}.yml]" for n in range(40)},
        ),
        "150 includes",
    ),
    "inputs that double": lambda: (
        _entry(
            "include: [{local: a.yml, inputs: {x: ab}}]\n" + JOB,
            a="spec: {inputs: {x: }}\n---\ninclude: [{local: a.yml, inputs: {x: '$[[ inputs.x ]]$[[ inputs.x ]]'}}]",
        ),
        "1 MiB",
    ),
    "list inputs that double": lambda: (
        _entry(
            "include: [{local: a.yml, inputs: {x: [a]}}]\n" + JOB,
            a="spec: {inputs: {x: {type: array}}}\n---\n"
            "include: [{local: a.yml, inputs: {x: ['$[[ inputs.x ]]', '$[[ inputs.x ]]']}}]",
        ),
        "500,000",
    ),
    "matrix": lambda: (
        _entry(JOB + "  parallel:\n    matrix:\n      - " + _lines("A{n}: [a, b, c]\n        ", 60)),
        "limit is 200",
    ),
    "many matrices": lambda: (
        _entry(".t: {script: x, parallel: 200}\n" + _lines("j{n}: {{extends: .t}}\n", 2000)),
        "10,000 parallel jobs",
    ),
    "parallel": lambda: (_entry(JOB + "  parallel: 1000000000\n"), "from 1 to 200"),
    "parentheses": lambda: (_entry(JOB + "  rules: [{if: '" + "(" * 100_000 + "'}]\n"), "99 tokens"),
    "rules": lambda: (_entry(JOB + "  rules:\n" + _lines("    - if: $A == '{n}'\n", 5000)), "500 rules"),
    "shared script": lambda: (
        _entry(
            ".a0: &a0 [x, x, x]\n"
            + _lines(".a{n}: &a{n} [*a{before}, *a{before}, *a{before}]\n", 8)
            + _lines("j{n}: {{script: [*a8]}}\n", 2000)
        ),
        "500,000",
    ),
    "inherited bulk": lambda: (
        _entry(
            ".t:\n  script: x\n  variables:\n"
            + _lines("    V{n}: x\n", 5000)
            + _lines("j{n}: {{extends: .t, variables: {{A: a}}}}\n", 5000)
        ),
        "300,000",
    ),
    "many variables": lambda: (
        _entry(
            "variables:\n"
            + _lines("  V{n}: $A\n", 2000)
            + _lines("j{n}: {{script: x, variables: {{A: a{n}}}}}\n", 5000)
        ),
        "300,000",
    ),
    "referenced bulk": lambda: (
        _entry(".s:\n" + _lines("  - a{n}\n", 20_000) + _lines("j{n}: {{script: [!reference [.s], b]}}\n", 3000)),
        "300,000",
    ),
    "syntax errors": lambda: (_entry(_lines("j{n}:\n  script: a: b\n", 20_000)), "not valid YAML"),
}
WITHIN_LIMITS = {
    "variables that double": lambda: _entry(
        "variables:\n  A0: xx\n" + _lines("  A{n}: $A{before}$A{before}\n", 90) + JOB + "  tags: [$A90]\n"
    ),
    "variable chain": lambda: _entry("variables:\n" + _lines("  A{before}: $A{n}\n", 5000) + JOB),
    "backtracking pattern": lambda: _entry(
        "variables: {A: " + "a" * 5000 + "}\n" + JOB + "  rules: [{if: '\"" + "a" * 5000 + "\" =~ /(a+)+b/'}]\n"
    ),
    "needs chain": lambda: _entry("j0: {script: x}\n" + _lines("j{n}: {{script: x, needs: [j{before}]}}\n", 3000)),
    "child cycle": lambda: _entry(JOB + "again:\n  trigger: {include: .gitlab-ci.yml}\n"),
    "long line": lambda: _entry("job:\n  script: echo " + "a " * 100_000),
    "long comment": lambda: _entry(JOB + "# a:\n#   b:\n" * 10_000 + "#" + " " * 100_000),
    "spaces after an anchor": lambda: _entry("job: &a" + " " * 100_000 + "\n  script: x\nb: *a\n"),
    "unclosed inputs": lambda: _entry("spec: {inputs: {}}\n---\njob:\n  script: echo " + "$[[ a " * 20_000),
}
