from collections.abc import Callable, Mapping, Sequence
import os


def get_version() -> str: ...

class Error(RuntimeError):
    """The base class of Berth's errors."""

    exit_code: int = 1

class BadValue(Error, ValueError):
    """A request, an argument or a snapshot is malformed."""

    exit_code: int = 2

class DeviceUnavailable(Error):
    """The request is well formed, but no device meets it."""

    exit_code: int = 3

class Limits:
    """The figures that size an algorithm's work. Unknown ones are None."""

    @property
    def memory_bytes(self) -> int | None:
        """The GPU's memory, or the host's within its cgroup."""

    @property
    def concurrent_threads(self) -> int | None:
        """Threads resident on a GPU, or the host's CPU budget."""

    @property
    def compute_units(self) -> int | None:
        """Multiprocessors, or physical cores."""

    @property
    def simd_width(self) -> int | None:
        """32-bit lanes in a warp, or in the widest vector register."""

    @property
    def max_threads_per_block(self) -> int | None:
        """The most threads in one block."""

    @property
    def max_block_size(self) -> tuple[int, int, int] | None:
        """The most threads along each axis of a block."""

    @property
    def max_grid_size(self) -> tuple[int, int, int] | None:
        """The most blocks along each axis of a grid."""

    @property
    def local_memory_bytes(self) -> int | None:
        """Shared memory per block, or a core's level 1 data cache."""

    @property
    def local_memory_opt_in_bytes(self) -> int | None:
        """Shared memory per block for a kernel that opts in to more."""

    @property
    def last_level_cache_bytes(self) -> int | None:
        """The size of one last-level cache."""

    @property
    def cache_line_bytes(self) -> int | None:
        """The size of a cache line."""

    @property
    def peak_bytes_per_second(self) -> int | None:
        """Memory bandwidth at the peak clock rate."""

    @property
    def peak_fp32_per_second(self) -> int | None:
        """Single-precision operations at the peak clock rate."""

    def __repr__(self) -> str: ...

class Device:
    """One device. Querying it does not select it, or create a GPU context."""

    @property
    def backend(self) -> str:
        """The `cuda` of `cuda:1`."""

    @property
    def instance(self) -> int:
        """The 1 of `cuda:1`, as CUDA counts in this process."""

    @property
    def name(self) -> str:
        """The model, as its maker names it."""

    @property
    def uuid(self) -> str | None:
        """The UUID as `nvidia-smi -L` prints it, or None."""

    @property
    def pci_address(self) -> str | None:
        """An address such as `0000:4e:00.0`, or None."""

    @property
    def limits(self) -> Limits:
        """The device's limits, which are cached."""

    def free_memory_bytes(self) -> int | None:
        """
        Ask the device for its free memory now. Return None if it does not say.
        """

    def describe(self) -> str:
        """Return the report that `berth show` prints."""

    def __str__(self) -> str: ...

    def __repr__(self) -> str: ...

    def __copy__(self) -> Device: ...

    def __deepcopy__(self, memo: object) -> Device: ...

    def __getstate__(self) -> tuple[str, int, str, str | None]: ...

    def __setstate__(self, arg: tuple[str, int, str, str | None], /) -> None: ...

    def __hash__(self) -> int: ...

    def __eq__(self, other: object, /) -> bool: ...

    def compute_capability(self) -> tuple[int, int]:
        """Return a GPU's compute capability, such as (9, 0)."""

    def attribute(self, name: str) -> int | None:
        """
        Return a GPU's attribute, such as `WARP_SIZE`, or None if its driver lacks it.
        """

    def occupancy(self, threads_per_block: int, *, registers: int = 0, static_shared_bytes: int = 0, dynamic_shared_bytes: int = 0) -> Occupancy:
        """
        Compute how a kernel with so many registers per thread fills a GPU's multiprocessor.
        """

    def best_block_size(self, *, registers: int = 0, static_shared_bytes: int = 0, dynamic_shared_bytes: int = 0) -> LaunchPlan:
        """
        Find the largest of the block sizes that keep the most threads resident on a GPU.
        """

class Snapshot:
    """A recorded machine. It answers questions, but never runs work."""

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Snapshot:
        """Read a file that holds the output of `berth devices --json`."""

    @staticmethod
    def parse(json: str) -> Snapshot:
        """Read a snapshot from JSON text."""

    @staticmethod
    def record() -> str:
        """Return this machine as the JSON text that `load` and `parse` read."""

    def devices(self, backend: str | None = None) -> list[Device]:
        """List the recorded devices, of one backend or of all."""

def devices(backend: str | None = None) -> list[Device]:
    """List this machine's devices, of one backend or of all."""

class Occupancy:
    """How a kernel fills one multiprocessor."""

    @property
    def blocks_per_multiprocessor(self) -> int:
        """The resident blocks, or 0 if the kernel cannot be launched."""

    @property
    def fraction(self) -> float:
        """Resident warps, as a share of the most."""

    @property
    def limited_by(self) -> str:
        """What runs out: `threads`, `registers`, `shared_memory` or `blocks`."""

    def __repr__(self) -> str: ...

class LaunchPlan:
    """A shape to launch a kernel with."""

    @property
    def threads_per_block(self) -> int:
        """The block size."""

    @property
    def blocks_to_fill_device(self) -> int:
        """The smallest grid that fills the GPU."""

    @property
    def occupancy(self) -> Occupancy:
        """The occupancy that this shape achieves."""

    def __repr__(self) -> str: ...

class Selection:
    """A device and a thread count, with the reasons."""

    @property
    def device(self) -> Device:
        """The chosen device."""

    @property
    def devices(self) -> list[Device]:
        """
        The chosen device, and then the others that the selector's `count` asks for.
        """

    @property
    def threads(self) -> int:
        """The number of threads that host work gets."""

    @property
    def cpus(self) -> str:
        """The CPUs that the process runs on, as in `0-3,8`."""

    @property
    def reasons(self) -> list[str]:
        """
        Each source consulted, each choice passed over, and how the thread count arose.
        """

    @property
    def warnings(self) -> list[str]:
        """
        The reasons that the user should hear of, such as a fallback from a broken GPU.
        """

    def __repr__(self) -> str: ...

def initialize(selector: str | Device | None = None, *, num_threads: int | None = None, bind: str | None = None, local_rank: int | None = None, local_size: int | None = None, use_environment: bool = True, log_level: str | None = None) -> Device:
    """
    Choose the process's device from the arguments, and then the BERTH_* variables.

    It raises BadValue or DeviceUnavailable, and then changes nothing.
    """

def resolve(selector: str | None = None, *, num_threads: int | None = None, bind: str | None = None, local_rank: int | None = None, local_size: int | None = None, use_environment: bool = True, snapshot: Snapshot | None = None) -> Selection:
    """
    Forecast a choice, on this machine or a recorded one, without making it.
    """

def last_selection() -> Selection | None:
    """
    Return the outcome of the last successful `initialize`, or None before the first.
    """

def set_device(selector: str | Device) -> None:
    """Set the process's device from now on."""

def current_device() -> Device:
    """
    Return this thread's device. If the program has chosen none, the variables choose.
    """

def current_threads() -> int:
    """Return the number of threads that host work gets on this thread."""

def bind_current_thread() -> None:
    """
    Make the current GPU's context current on this thread, for other libraries' CUDA calls.
    """

class scope:
    """Overrides the process's device on this thread, in a `with`."""

    def __init__(self, device: str | Device | Selection) -> None: ...

    def __enter__(self) -> Device: ...

    def __exit__(self, *exception: object) -> None: ...

class claim:
    """A scope whose claim on its GPUs ends with the `with`."""

    def __init__(self, selector: str) -> None: ...

    def __enter__(self) -> Device: ...

    def __exit__(self, *exception: object) -> None: ...

    @property
    def devices(self) -> list[Device]:
        """
        The devices that it got when it was last entered; several with `count`.
        """

def release() -> None:
    """End this process's claims, other than those of an open `claim`."""

def set_library_variables(graphics: bool, mujoco_version: int | None) -> dict[str, str | None]: ...

def list_child_variables(choice: Selection | Sequence[Device], mujoco_version: int | None, find_egl_index: Callable[[Mapping[str, str | None], str], int]) -> dict[str, str | None]: ...

def is_in_scope() -> bool: ...

def find_egl_device(device: Device | None = None) -> int:
    """
    Return the position of a GPU, by default the current one, among EGL's devices.
    """

def get_uuid_bytes(device: Device | None = None) -> bytes:
    """Return Vulkan's `deviceUUID` for a GPU, by default the current one."""
