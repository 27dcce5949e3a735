import pytest

from cilint.ir import globs


@pytest.mark.parametrize(
    ("glob", "matching", "other"),
    [
        ("src/**/*", "src/a src/a/b.c src/.hidden", "src lib/src/a"),
        ("src/**", "src/a", "src/a/b"),
        ("**/*.cu", "a.cu x/y/a.cu", "a.cuh"),
        ("**/Makefile", "Makefile a/Makefile", "aMakefile"),
        ("{a,b/{c,d}}/*.{h,cpp}", "a/x.h b/d/x.cpp", "b/x.h a/x.c"),
        ("gfx9[0-4]?.txt", "gfx90a.txt", "gfx95a.txt gfx90/.txt"),
        ("[!a]x", "bx", "ax /x"),
        (r"a\*b", "a*b", "axb"),
        ("a+b (1).txt*", "", "aab"),
        ("src/", "", "src/a"),
        ("./a", "", "a"),
    ],
)
def test_matches(glob, matching, other):
    assert [path for path in f"{matching} {other}".split() if globs.matches(glob, path)] == matching.split()
    assert globs.sample_paths(glob)


@pytest.mark.parametrize(
    ("ant", "glob"),
    [("src/**", "src/**/*"), ("src/", "src/**/*"), ("**", "**/*"), (r"a\*.c", "a/*.c"), ("{a}[1]", r"\{a\}\[1\]")],
)
def test_from_ant(ant, glob):
    assert globs.from_ant(ant) == glob
