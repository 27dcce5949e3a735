"""Whether a placement asks for a GPU or another accelerator."""

import re

from cilint.ir.conditions import All, AnyOf, Condition, HasLabel
from cilint.ir.placement import Placement

_EDGE = r"(?<![a-z0-9])"
_ACCELERATOR = (
    rf"gpu|nvidia|cuda|tesla|quadro|geforce|radeon|instinct|fpga|{_EDGE}(?:rocm(?!test)|gfx\d{{2,}}|sm_?\d\d|"
    r"(?:[vpahb]100|[hb]200|g[hb]200|a10g?|a[34]0|a[456]000|[kp]40|k80|l40s?|t4|l4|mi-?\d{2,3}[ax]?|"
    r"[rg]tx-?\d*|vega\d*|navi\d*|[cr]dna\d?|kepler|maxwell|volta|ampere|hopper|blackwell|jetson|orin|dgx\w*|"
    r"pvc|xpu|tpu|gaudi\d?|alveo|u(?:50|55c|200|250|280)|pynq)(?![a-z0-9]))"
)
# A word that denies what follows or precedes it, as in `nogpu`, `non-cuda`, `gpuless` and `cuda-cpuonly`.
_DENIED = rf"{_EDGE}(?:no|non|not|without|0)[-_ /]?(?:gpu|cuda|rocm|nvidia|fpga)|gpu[-_]?(?:less|free)|cpu[-_]?only"
_DEVICE_ARGUMENT = r"--gpus\b|--runtime[= ]+[\"']?nvidia|--device[= ]+[\"']?(?:/dev/(?:kfd|dri|nvidia)|\w+\.com/gpu)"
_SCHEDULER_REQUEST = r"gres\W+gpu|^gpu\b|--gpus|\bngpus=[1-9]|(?<!\S)-gpu\b"


def is_gpu_label(name: str) -> bool:
    """Whether a label or tag names an accelerator, by its kind, maker, model or architecture."""
    name = name.lower()
    return bool(re.search(_ACCELERATOR, name)) and not re.search(_DENIED, name)


def label_needs_gpu(label: Condition) -> bool:
    """Whether every machine that the label admits has a GPU label."""
    if isinstance(label, All):
        return any(map(label_needs_gpu, label.operands))
    if isinstance(label, AnyOf):
        return all(map(label_needs_gpu, label.operands))
    return isinstance(label, HasLabel) and is_gpu_label(label.name.shown)


def needs_gpu(placement: Placement) -> bool:
    """Whether the label, the container's devices, the pod's limits or the scheduler's settings ask for one."""
    container, pod = placement.container, placement.pod
    if container and container.arguments and re.search(_DEVICE_ARGUMENT, container.arguments.shown):
        return True
    limits = [limit for each in (pod.containers if pod else ()) for limit in each.limits.items()]
    if any(is_gpu_label(resource) and count != "0" for resource, count in limits):
        return True
    return label_needs_gpu(placement.label) or any(
        ("GPU" in name and value.shown not in ("", "0")) or re.search(_SCHEDULER_REQUEST, value.shown)
        for name, value in placement.scheduler.items()
    )


def is_device_list(variable: str) -> bool:
    """Whether it chooses the GPUs that programs see: all of them if it is unset, and none if it is empty."""
    return variable.endswith("_VISIBLE_DEVICES") or variable in ("GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK")
