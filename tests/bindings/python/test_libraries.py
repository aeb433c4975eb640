"""Handing the choice to other libraries and to subprocesses."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import berth

ASK_VTK = """
from vtkmodules.vtkCommonCore import vtkSMPTools
vtkSMPTools.SetBackend("STDThread")
print(vtkSMPTools.GetEstimatedNumberOfThreads())
"""


def test_real_vtk_takes_the_thread_count_after_hand_over_and_under_berth_run(run):
    if int(run(ASK_VTK)) < 2:
        pytest.skip("VTK has only one thread here anyway")
    choose = "import berth; berth.initialize('cpu', num_threads=1); berth.hand_over()"
    assert run(choose + ASK_VTK) == "1"
    command = [Path(sys.executable).with_name("berth"), "run", "--device=cpu", "--num-threads=1"]
    assert subprocess.check_output([*command, "--", sys.executable, "-c", ASK_VTK]) == b"1\n"


def test_hand_over_reaches_os_environ_and_a_jax_that_is_already_imported(run):
    code = """
        import os, sys, unittest.mock, berth
        jax = sys.modules["jax"] = unittest.mock.Mock()
        jax.config.update = print
        for selector in "cpu", "cuda:3":
            berth.initialize(selector)
            berth.hand_over()
        print(os.environ["KOKKOS_DEVICE_ID"], "JAX_PLATFORMS" in os.environ)
    """
    assert run(code).splitlines() == [
        "jax_platforms cpu",
        "jax_platforms None",
        "jax_cuda_visible_devices 3",
        "3 False",
    ]


def test_a_child_sees_the_current_gpus_and_shares_their_claim():
    gpus = berth.devices("cuda")
    child = "import berth; print(berth.initialize().uuid, len(berth.devices('cuda')))"

    def ask(environment):
        command = [sys.executable, "-c", child]
        return subprocess.check_output(
            command, env=environment, stderr=subprocess.STDOUT, text=True
        ).split()

    with berth.claim("cuda:free/wait=0") as gpu:
        assert ask(berth.child_environment()) == [gpu.uuid, "1"]
    assert ask(berth.child_environment([gpus[3], gpus[0]])) == [gpus[3].uuid, "2"]
    berth.initialize("cuda:1/count=2")
    assert ask(berth.child_environment()) == [gpus[1].uuid, "2"]
    with berth.scope("cuda:1"):
        assert ask(berth.child_environment()) == [gpus[1].uuid, "1"]
    with pytest.raises(berth.BadValue, match="serial:0"):
        berth.child_environment([gpus[0], *berth.devices("serial")])


def test_a_child_gets_the_units_of_a_part_but_no_device_of_a_snapshot(data):
    with berth.scope("cuda:3/units=32"):
        assert berth.child_environment()["BERTH_DEVICE"] == "cuda:0/units=32"
    recorded = berth.Snapshot.load(data / "h100-snapshot-schema-1.json").devices("cuda")
    with pytest.raises(berth.BadValue, match="comes from a snapshot; give a device of this"):
        berth.child_environment(recorded)


@pytest.mark.parametrize(("mujoco", "number"), [("3.3.0", "1"), ("4.2.0", "0")])
def test_a_child_gets_the_numbers_that_its_own_egl_and_mujoco_use(run, tmp_path, mujoco, number):
    vendor = Path(os.environ["LD_LIBRARY_PATH"]).with_name("libstandin-egl.so")
    mesa = Path("/usr/share/glvnd/egl_vendor.d/50_mesa.json")
    if not (vendor.exists() and mesa.exists()) or Path("/dev/dri").exists():
        pytest.skip("it needs the stand-in for EGL, and Mesa's EGL with no real GPU")
    listing = tmp_path / "vendor.json"
    icd = {"file_format_version": "1.0.0", "ICD": {"library_path": str(vendor)}}
    listing.write_text(json.dumps(icd))
    code = f"""
        import importlib.metadata, os, berth
        importlib.metadata.version = lambda name: "{mujoco}"
        berth.initialize("cuda:1")
        berth.hand_over(graphics=True)
        child = berth.child_environment()
        print(os.environ["EGL_DEVICE_ID"], child["EGL_DEVICE_ID"], child["MUJOCO_EGL_DEVICE_ID"])
    """
    # EGL lists the software renderer, the GPU that is visible alone, and the rest in reverse.
    vendors = {"__EGL_VENDOR_LIBRARY_FILENAMES": f"{mesa}:{listing}"}
    assert run(code, STANDIN_EGL_VISIBLE_FIRST="1", **vendors).split() == ["3", "1", number]


def test_graphics_needs_a_gpu_that_egl_has():
    gpu = berth.devices("cuda")[1]
    assert berth.get_uuid_bytes(gpu) == bytes.fromhex(gpu.uuid[4:].replace("-", ""))
    with pytest.raises(berth.DeviceUnavailable, match="cannot render"):
        berth.find_egl_device(gpu)
    with pytest.raises(berth.DeviceUnavailable, match="not a GPU"):
        berth.hand_over(graphics=True)
