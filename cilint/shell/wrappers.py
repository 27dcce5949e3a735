"""Finds the program that a command line really runs, behind `sudo`, `timeout`, `srun`, `docker run` and the like."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class _Wrapper(NamedTuple):
    valued: str = ""  # its options that take the next word
    operands: int = 0  # how many words stand between its options and the command
    elsewhere: bool = False  # the command sees other files than the workspace's


_DOCKER_SWITCHES = re.compile(r"-[ditPqT]+|--(?:rm|init|privileged|tty|interactive|detach|read-only|no-[\w-]+|\S+=.*)")
_MPI = _Wrapper("-n -np -N -c -x -H -host --host -hostfile --hostfile -ppn --bind-to --map-by -f -machinefile --np")
# Each passes on the exit status of its command.
_WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "exec", "nohup", "setsid", "unbuffer", "ccache", "chronic"), _Wrapper()),
    **dict.fromkeys(("mpirun", "mpiexec", "aprun", "jsrun"), _MPI),
    "sudo": _Wrapper("-u -g -p -C -D -h"),
    "env": _Wrapper("-u -C"),
    "time": _Wrapper("-f -o"),
    "timeout": _Wrapper("-s -k --signal --kill-after", 1),
    "xargs": _Wrapper("-n -P -I -L -d -a -s"),
    "nice": _Wrapper("-n"),
    "ionice": _Wrapper("-c -n"),
    "stdbuf": _Wrapper("-i -o -e"),
    "taskset": _Wrapper("", 1),
    "flock": _Wrapper("-w -E", 1),
    "numactl": _Wrapper("-N -m -C"),
    "xvfb-run": _Wrapper("-s -n -e -f"),
    "srun": _Wrapper("-n -N -c -p -t -A -J -G -o -e -w -q -C --time --partition --gres --nodes --ntasks --gpus"),
    "npx": _Wrapper("-p --package"),
    "uvx": _Wrapper("--from --with -p --python"),
    "bundle exec": _Wrapper(),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "pipx run", "pnpm exec", "npm exec"), _Wrapper()),
    "uv run": _Wrapper("--with --extra --group -p --python --project --package --directory"),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), _Wrapper("-n -p --name --prefix --cwd")),
    **dict.fromkeys(("singularity exec", "apptainer exec"), _Wrapper("-B --bind --env -H --pwd", 1, True)),
}
_IN_CONTAINERS = frozenset(("docker", "podman", "nvidia-docker", "docker-compose"))
_LAUNCHERS = frozenset(name.partition(" ")[0] for name in _WRAPPERS) | _IN_CONTAINERS


class Launched(NamedTuple):
    position: int  # of the word that names the program
    elsewhere: bool  # it runs in a container


def program_name(word: str) -> str:
    """`python3` for `/usr/bin/python3`, and `ctest` for `C:\\bin\\ctest.exe`."""
    return word.rpartition("/")[2].rpartition("\\")[2].removesuffix(".exe")


def launched(words: Sequence[str]) -> Launched:
    index, elsewhere = 0, False
    while index < len(words) and (name := program_name(words[index])) in _LAUNCHERS:
        if name in _IN_CONTAINERS:
            inner, moved = _after_image(words, index + 1), True
        else:
            long_name = " ".join((name, *words[index + 1 : index + 2]))
            wrapper = _WRAPPERS.get(long_name if " " in long_name else "")
            start = index + 1 + bool(wrapper)
            wrapper = wrapper or _WRAPPERS.get(name)
            if not wrapper or (name == "command" and words[start : start + 1] in (["-v"], ["-V"], ("-v",), ("-V",))):
                break
            inner, moved = _after_options(words, start, wrapper), wrapper.elsewhere
        if inner >= len(words):
            break
        index, elsewhere = inner, elsewhere or moved
    return Launched(index, elsewhere)


def _after_options(words: Sequence[str], index: int, wrapper: _Wrapper) -> int:
    valued = wrapper.valued.split()
    while index < len(words) and (words[index].startswith("-") or re.match(r"\w+=", words[index])):
        index += 2 if words[index] in valued else 3 if words[index] in ("--mca", "-mca", "-genv") else 1
    return index + wrapper.operands


def _after_image(words: Sequence[str], index: int) -> int:
    """Where the command of a `docker run` or `exec` starts; past the end if there is none or it is detached."""
    verb = next((at for at in range(index, min(index + 8, len(words))) if words[at] in ("run", "exec")), len(words))
    index = verb + 1
    while index < len(words) and words[index].startswith("-"):
        if words[index].startswith("--entrypoint") or re.fullmatch(r"-[it]*d[it]*|--detach", words[index]):
            return len(words)
        index += 1 if _DOCKER_SWITCHES.fullmatch(words[index]) else 2
    index += 1
    # Options may hide in variables, so the image's own place is not certain.
    while index < len(words) and words[index].startswith(("$", "-")):
        index += 1 if words[index].startswith("$") or _DOCKER_SWITCHES.fullmatch(words[index]) else 3
    return index
