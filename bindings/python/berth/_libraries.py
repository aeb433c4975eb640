"""Hands the current device and thread count to other libraries, which are imported only on use."""

import importlib
import importlib.metadata
import importlib.util
import os
import subprocess
import sys
from collections.abc import Mapping, MutableMapping, Sequence
from types import ModuleType
from typing import TYPE_CHECKING

from berth._core import (
    Device,
    DeviceUnavailable,
    Selection,
    bind_current_thread,
    current_device,
    current_threads,
    devices,
    is_in_scope,
    last_selection,
    list_child_variables,
    set_library_variables,
)

if TYPE_CHECKING:
    import torch

_PLATFORMS = {"cuda": "CUDA", "hip": "ROCm"}


def _require_build(device: Device, library: str, is_for_rocm: bool) -> None:
    """On a node with both vendors, the wrong build would use the other vendor's GPU."""
    if is_for_rocm != (device.backend == "hip"):
        platform = _PLATFORMS[device.backend]
        raise DeviceUnavailable(
            f"{device} was chosen, but {library} was not built for {platform}; "
            f"install a build for {platform}, or choose another device"
        )


def torch_device() -> "torch.device":
    """Return the current device as PyTorch names it, and make a GPU PyTorch's current one.

    Every host backend is PyTorch's `cpu`, and its build for ROCm calls an AMD GPU `cuda`.
    """
    import torch

    device = current_device()
    if device.backend not in _PLATFORMS:
        return torch.device("cpu")
    _require_build(device, f"PyTorch {torch.__version__}", torch.version.hip is not None)
    if not torch.cuda.is_available():
        raise DeviceUnavailable(
            f"{device} was chosen, but PyTorch {torch.__version__} cannot use "
            f"{_PLATFORMS[device.backend]} here; "
            "install a build of PyTorch for this driver, or choose the cpu"
        )
    index = device.instance
    if device.backend == "hip":
        bind_current_thread()  # AMD's runtime may number the GPUs in a way of its own.
        index = torch.cuda.current_device()
    torch.cuda.set_device(index)
    return torch.device("cuda", index)


def array_module() -> ModuleType:
    """Return CuPy, with the current GPU as its device on this thread, or NumPy on the host."""
    device = current_device()
    if device.backend not in _PLATFORMS:
        return importlib.import_module("numpy")
    cupy = importlib.import_module("cupy")
    _require_build(device, "this CuPy", cupy.cuda.runtime.is_hip)
    # CuPy works on the device of the thread's current context.
    bind_current_thread()
    return cupy


def limit_threads() -> int:
    """Give `current_threads()` to PyTorch, and to the BLAS and OpenMP under NumPy; return it.

    It reaches only the libraries that are loaded, so call it after importing them.
    """
    import threadpoolctl

    threads = current_threads()
    threadpoolctl.threadpool_limits(threads)
    if pytorch := sys.modules.get("torch"):
        pytorch.set_num_threads(threads)
    return threads


def _apply(changes: Mapping[str, str | None], environment: MutableMapping[str, str]) -> None:
    for name, value in changes.items():
        if value is None:
            environment.pop(name, None)
        else:
            environment[name] = value


def _find_mujoco_version() -> int | None:
    try:
        return int(importlib.metadata.version("mujoco").split(".")[0])
    except importlib.metadata.PackageNotFoundError:
        return None


def _find_current_selection() -> Selection | None:
    selection = None if is_in_scope() else last_selection()
    return selection if selection and selection.device == current_device() else None


def hand_over(*, graphics: bool = False) -> None:
    """Give the current device and thread count to Kokkos, Viskores, VTK, OpenACC and JAX.

    With `graphics`, libraries that render through EGL get the GPU too. Call it before any of them
    starts to work.
    """
    changes = set_library_variables(graphics, _find_mujoco_version())
    _apply(changes, os.environ)

    # JAX reads its variables as it is imported, and has none that hides GPUs from a lone process.
    device = current_device()
    platform = _PLATFORMS.get(device.backend)
    has_others = platform is not None and len(devices(device.backend)) > 1
    if "jax" in sys.modules or (has_others and importlib.util.find_spec("jax")):
        config = importlib.import_module("jax").config
        if "JAX_PLATFORMS" in changes:
            config.update("jax_platforms", changes["JAX_PLATFORMS"])
        if platform is not None:
            selection = _find_current_selection()
            gpus = selection.devices if selection else [device]
            numbers = ",".join(str(gpu.instance) for gpu in gpus)
            config.update(f"jax_{platform.lower()}_visible_devices", numbers)


def _change_environment(changes: Mapping[str, str | None]) -> dict[str, str]:
    environment = dict(os.environ)
    _apply(changes, environment)
    return environment


def _ask_for_egl_index(changes: Mapping[str, str | None], backend: str) -> int:
    """Ask a fresh process, because a driver reads its variables only once."""
    code = "import berth, sys; print(berth.find_egl_device(berth.devices(sys.argv[1])[0]))"
    environment = _change_environment(changes) | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", code, backend]
    child = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if child.returncode != 0:
        raise DeviceUnavailable(
            "berth.child_environment: the process that asked EGL for the child's index failed; "
            f"try 'berth show --graphics'. It said:\n{child.stderr}"
        )
    return int(child.stdout.split()[-1])


def child_environment(gpus: Sequence[Device] | None = None) -> dict[str, str]:
    """Return `os.environ` as `berth run` would change it, for the `env` of a subprocess.

    The child gets `gpus`, or else the current device. Outside a `scope` or `claim`, the first GPU
    that `initialize` chose brings the others with it.
    """
    choice: Selection | list[Device]
    if gpus is None:
        choice = _find_current_selection() or [current_device()]
    elif isinstance(gpus, Sequence) and all(isinstance(gpu, Device) for gpu in gpus):
        choice = list(gpus)
    else:
        raise TypeError(f"berth.child_environment takes a list of berth.Device, not {gpus!r}")
    changes = list_child_variables(choice, _find_mujoco_version(), _ask_for_egl_index)
    return _change_environment(changes)
