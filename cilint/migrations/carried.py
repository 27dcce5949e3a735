"""What GitLab cannot say, and so rides along in a comment for the way back: label expressions and docker arguments.

tags:
  - gfx942-or-gfx90a  # Jenkins label: gfx942 || gfx90a
image: rocm/dev  # Jenkins docker arguments: --device=/dev/kfd
"""

import re

from cilint.ir.conditions import All, Condition, HasLabel, Junction, Not
from cilint.ir.labels import parse_label, show_label
from cilint.ir.placement import Placement
from cilint.ir.source import Span
from cilint.ir.text import Text

LABEL_COMMENT = "Jenkins label: "
ARGUMENTS_COMMENT = "Jenkins docker arguments: "


def derived_tag(label: Condition, nested: bool = False) -> str:
    """One tag for a formula that tags cannot express, such as `gfx942-or-gfx90a` or `not-vm`."""
    if isinstance(label, HasLabel):
        return label.name.shown
    if isinstance(label, Not):
        return "not-" + derived_tag(label.operand, nested=True)
    if not isinstance(label, Junction):
        return "no-machine"
    joined = ("-and-" if isinstance(label, All) else "-or-").join(derived_tag(part, True) for part in label.operands)
    return f"({joined})" if nested else joined


def carried_label(tag: Text) -> str | None:
    """The expression that a derived tag stands for. A comment that no longer fits its tag is not believed."""
    expression = _comment_after(tag.span, LABEL_COMMENT)
    if expression is None:
        return None
    label = parse_label(Text.of(expression, tag.span))
    return show_label(label) if derived_tag(label) == tag.shown else None


def carried_arguments(placement: Placement) -> str | None:
    """The `docker run` arguments that went into the configuration of the job's runner."""
    image = placement.container.image if placement.container else None
    return _comment_after(image.span, ARGUMENTS_COMMENT) if image else None


def _comment_after(span: Span, opening: str) -> str | None:
    found = re.search(rf"\s# {opening}(.+)", span.source.line(span.line))
    return found[1].strip() if found else None
