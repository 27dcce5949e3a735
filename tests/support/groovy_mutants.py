"""Damages Groovy as typing does, and checks what must hold of any parse."""

import re

from cilint.groovy import nodes
from cilint.groovy.comments import commented_code
from cilint.groovy.scopes import scopes
from tests.support.groovy_facts import parse_text

SIGNS = "( ) [ ] { } , : ; . ?. *. ? ?: = == =~ + - ++ * / < > ! && .. -> @ $ \\ ' \" ''' \"\"\" ${ // /* */"
WORDS = "a B 1 1.5 'x' def if else for in as new return try catch case class static int import null this"
FRAGMENTS = [*SIGNS.split(), *WORDS.split(), "\n", "\n", " ", '"$a"', "a: 1", "{ a }", "(a)", "[a]"]


def mutate(generator, text):
    parts = re.findall(r"\w+|\s+|.", text)
    for _ in range(generator.choice((0, 1, 1, 1, 2, 3))):
        at = generator.randrange(len(parts) + 1)
        fragment = generator.choice(FRAGMENTS) + generator.choice(("", " "))
        edits = ([fragment, *parts[at : at + 1]], [fragment], [], parts[at : at + 1] * 2)
        parts[at : at + 1] = generator.choice(edits)
    return "".join(parts)


def check_invariants(text):
    module = parse_text(text)
    text = module.source.text
    assert not module.gaps or module.errors
    assert all(0 <= error.start <= error.end <= len(text) + 1 and error.message for error in module.errors)
    scopes(module)
    for tree in (module, *(comment.module for comment in commented_code(module))):
        for node in nodes.walk(tree.roots):
            assert 0 <= node.start <= node.end <= len(text)
            assert all(node.start <= child.start and child.end <= node.end for child in nodes.children(node)), node
            if isinstance(node, nodes.Name) and tree is module:
                assert text[node.start].startswith(node.name[0])
