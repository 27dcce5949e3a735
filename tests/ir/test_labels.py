import random

import pytest

from cilint.ir.conditions import TRUE, HasLabel, Opaque
from cilint.ir.gpus import is_gpu_label, label_needs_gpu, needs_gpu
from cilint.ir.labels import DEEPEST_NESTING, label_fault, parse_label, show_label
from cilint.ir.placement import Container, Placement, Pod, PodContainer
from cilint.ir.text import Text
from tests.fuzz.labels import check_formula, check_noise, text_of


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (" rocm&&gfx90a ", "rocm && gfx90a"),
        ("a || b && !c", "a || (b && !c)"),
        ("mi300-8->linux", "!mi300-8 || linux"),
        ("a <-> b", "(a && b) || (!a && !b)"),
        ('gpu && "two words"', 'gpu && "two words"'),
        ("'a && b'", "a && b"),
        ("a,b", "a,b"),
    ],
)
def test_reads_and_shows(written, shown):
    assert label_fault(text_of(written)) is None
    assert show_label(parse_label(text_of(written))) == shown


def test_blank_is_any_machine():
    assert parse_label(text_of("  ")) is TRUE


@pytest.mark.parametrize(
    ("written", "at", "repair"),
    [
        ("a & b", "&", "&&"),
        ("a | b", "|", "||"),
        ("a AND b", "AND", "&&"),
        ("a b", "b", None),
        ("!!a", "!", None),
        ("a -> b -> c", "->", None),
        ("a)", ")", None),
        ("a &&", "a &&", None),
    ],
)
def test_what_does_not_parse_is_one_label(written, at, repair):
    text = text_of(written)
    assert parse_label(text) == HasLabel(text)
    assert (label_fault(text).span.text, label_fault(text).repair) == (at, repair)


def test_a_hole_may_supply_the_operator():
    head = text_of("gpu ")
    text = Text((*head.pieces, *Text.unknown(head.span).pieces), head.span)
    assert isinstance(parse_label(text), Opaque)
    assert label_fault(text) is None


@pytest.mark.parametrize("written", ["(" * 50 * DEEPEST_NESTING + "a", " <-> ".join("abcdefghijklmnopqrstuvwxyz")])
def test_past_a_limit_is_unknown(written):
    assert isinstance(parse_label(text_of(written)), Opaque)


@pytest.mark.parametrize("check", [check_formula, check_noise])
def test_seeded_fuzzing(check):
    rng = random.Random(1)
    for _ in range(400):
        check(rng)


@pytest.mark.parametrize("name", ["gpu", "linux-2gpu", "gfx90a", "linux-mi350-8", "A100", "nvidia-docker", "finn-u250"])
def test_gpu_labels(name):
    assert is_gpu_label(name)


@pytest.mark.parametrize("name", ["linux", "nogpu", "non-cuda", "cuda-cpuonly", "rocmtest", "ext4", "admin100"])
def test_other_labels(name):
    assert not is_gpu_label(name)


@pytest.mark.parametrize(("written", "needs"), [("x && (v100 || a100)", True), ("gpu || x", False), ("!gpu", False)])
def test_every_admitted_machine_must_have_one(written, needs):
    assert label_needs_gpu(parse_label(text_of(written))) is needs


def test_devices_pods_and_schedulers_ask_for_one():
    span = text_of("x").span
    assert needs_gpu(Placement(span, container=Container(span, arguments=text_of("--device=/dev/kfd"))))
    assert not needs_gpu(Placement(span, container=Container(span, arguments=text_of("--device=/dev/fuse"))))
    assert needs_gpu(Placement(span, pod=Pod(span, (PodContainer("c", None, {"amd.com/gpu": "1"}),))))
    assert not needs_gpu(Placement(span, pod=Pod(span, (PodContainer("c", None, {"amd.com/gpu": "0"}),))))
    assert needs_gpu(Placement(span, scheduler={"SCHEDULER_PARAMETERS": text_of("-N1 --gres=gpu:4")}))
