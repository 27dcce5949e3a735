"""Tells pipelines from other files, by name and by content."""

import re
from typing import NamedTuple

from cilint.ir.pipeline import Platform

_YAML = r"\.ya?ml$"
_OTHER_LANGUAGE = (
    r"\.(a?doc|bak|bash|bat|bats|class|cmd|css|env|erb|gif|go|gradle|html|j2|jar|java|jelly|jinja2?|jpg|js|json|kt"
    r"|log|md|orig|patch|pdf|png|properties|ps1|py|pyc|rb|rej|rst|sh|snap|svg|sw[op]|template|te?mpl|toml|ts|txt|vim"
    r"|xml|ya?ml)$|~$|(^|/|\.)dockerfile[^/]*$"
)
_TEST_DATA = r"(^|/)(src/test|testdata|test[-_]data|fixtures|__fixtures__)/"
_JENKINS_CODE = r"""(?mx) ^[ \t]*(?: pipeline\s*\{ | @Library\b | node\s*[({] | stage\s*\( | podTemplate\s*\(
    | (?:def|void)\s+call\s*\( | return\s+this\b | (?:sh|bat|powershell)\s*(?:\(\s*)?(?:['"]|script:) )"""
_OTHER_GROOVY = r"""(?mx) \A\#!.*\b(?:(?:ba|z|da)?sh|python\d?|perl|ruby)\b | ^[ \t]*@Test\b
    | \bextends\s+\w*(?:Specification|Test|TestCase)\b
    | ^[ \t]*(?:\w+\s*=\s*|def\s+\w+\s*=\s*)?(?:job|\w+Job|folder|listView)\s*\([^\n]*\)\s*\{"""
_GITLAB_CODE = r"(?m)^(?:include|stages|workflow):|^ +(?:script|before_script|extends|trigger|rules):"
_OTHER_YAML = (
    r"(?m)^(?:apiVersion|kind|on|jobs|steps|pool|language|pipelines|version|spack):"
    r"(?!\s*\n\s+(?:stage|script|extends):)"
    r"|^- |^ *- (?:stage|job|task|template):(?![\s\S]*^ +(?:script|extends):)|^ +(?:runs-on|steps):"
)


class Guess(NamedTuple):
    platform: Platform
    is_entry: bool  # by its name it is a whole pipeline; other files must also look the part


def guess_by_name(name: str) -> Guess | None:
    """`name` is a path relative to the project, with `/`."""
    name = name.lower()
    if not ("jenkins" in name or name.endswith((".yml", ".yaml", ".groovy"))):
        return None
    if re.search(_YAML, name):
        if re.fullmatch(r"\.gitlab-ci\.ya?ml", name):
            return Guess(Platform.GITLAB, True)
        in_ci_folder = re.search(r"gitlab|(^|/)\.?([\w-]+[-_])?ci/", name) and ".github/" not in name
        return Guess(Platform.GITLAB, False) if in_ci_folder and not re.search(_TEST_DATA, name) else None
    if re.search(_OTHER_LANGUAGE, name) or re.search(_TEST_DATA, name):
        return None
    if re.search(r"(^|/)jenkinsfile$", name):
        return Guess(Platform.JENKINS, True)
    if re.search(r"jenkinsfile[^/]*$|\.jenkins$|\.groovy$|(^|/)(\.?jenkins|jenkinsfiles?(\.d)?)/(.*/)?[^./]+$", name):
        return Guess(Platform.JENKINS, False)
    return None


def looks_the_part(platform: Platform, name: str, text: str) -> bool:
    if platform is Platform.GITLAB:
        return name.endswith("/.gitlab-ci.yml") or bool(
            re.search(_GITLAB_CODE, text) and not re.search(_OTHER_YAML, text)
        )
    if re.search(r"(?m)^pipeline\s*\{", text):
        return True
    if re.search(_OTHER_GROOVY, text):
        return False
    named_so = re.search(r"(?i)(^|/)(jenkinsfile[^/]*|[^/]*\.jenkinsfile|vars/[^/]+\.groovy)$", name)
    return bool(named_so or re.search(_JENKINS_CODE, text))


def platform_by_content(name: str, text: str) -> Platform | None:
    """For a file that was named outright, which is read whatever its name."""
    if re.search(r"(?m)^pipeline\s*\{", text):
        return Platform.JENKINS
    if re.search(_YAML, name.lower()):
        return Platform.GITLAB
    if re.search(r"(?i)jenkins|\.groovy$", name.rpartition("/")[2]) and not re.search(r"(?m)^stages:", text):
        return Platform.JENKINS
    gitlab = re.search(_GITLAB_CODE + r'|\A\s*\{\s*"', text)
    jenkins = re.search(_JENKINS_CODE + r"| ^\w+\s*\(", text)
    if gitlab and not (jenkins and jenkins.start() < gitlab.start()):
        return Platform.GITLAB
    return Platform.JENKINS if jenkins else None
