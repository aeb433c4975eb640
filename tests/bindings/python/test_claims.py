"""Claims that end, and devices that travel to other processes."""

import copy
import json
import pickle
import subprocess
import sys

import pytest

import berth


def count_holders():
    backends = json.loads(berth.Snapshot.record())["backends"]
    gpus = next(backend["devices"] for backend in backends if backend["name"] == "cuda")
    return [len(gpu.get("holders", [])) for gpu in gpus]


def test_a_claim_ends_with_its_block_even_after_an_exception():
    berth.release()
    claim = berth.claim("cuda:free/wait=1m/count=2/memory=40G")
    with claim as device:
        assert device == berth.current_device() == claim.devices[0]
        assert count_holders() == [1, 0, 0, 1]
    with pytest.raises(KeyError), claim:
        raise KeyError
    assert count_holders() == [0, 0, 0, 0]
    assert str(berth.current_device()) == "serial:0"


def test_release_ends_the_claim_that_berth_run_made():
    code = """if True:
        import berth
        def is_held(): return "holders" in berth.Snapshot.record()
        berth.initialize()
        print(is_held(), berth.release(), is_held(), berth.initialize(), is_held())
    """
    run = [sys.executable, "-m", "berth", "run", "--device=cuda:free/wait=1m", "--"]
    printed = subprocess.check_output([*run, sys.executable, "-c", code], text=True)
    assert printed == "True None False cuda:0 True\n"


def test_three_pytest_workers_take_turns_on_two_gpus(tmp_path, monkeypatch):
    (tmp_path / "test_turns.py").write_text("""if True:
        import fcntl, time, berth, pytest

        @pytest.fixture
        def gpu():
            with berth.claim("cuda:free/wait=30s") as device:
                yield device

        @pytest.mark.parametrize("turn", range(9))
        def test_alone(gpu, turn):
            with open(gpu.uuid, "w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                time.sleep(0.2)
    """)
    monkeypatch.setenv("STANDIN_GPUS", "cc=90 cc=90")
    command = [sys.executable, "-m", "pytest", "-n3"]
    assert "9 passed" in subprocess.check_output(command, cwd=tmp_path, text=True)


def test_a_pickled_gpu_is_the_same_gpu_under_another_number(run, start):
    gpu = berth.devices("cuda")[3]
    assert copy.copy(gpu) == copy.deepcopy(gpu) == pickle.loads(pickle.dumps(gpu)) == gpu
    code = f"import pickle; gpu = pickle.loads({pickle.dumps(gpu)}); print(gpu, gpu.uuid)"
    assert run(code, CUDA_VISIBLE_DEVICES="3") == f"cuda:0 {gpu.uuid}"
    assert "does not see" in start(code, CUDA_VISIBLE_DEVICES="1").communicate()[1]


def test_a_recorded_device_is_pickled_with_its_snapshot_and_a_part_not_at_all(data):
    gpu = berth.Snapshot.load(data / "h100-snapshot-schema-1.json").devices("cuda")[0]
    assert pickle.loads(pickle.dumps(gpu)).describe() == gpu.describe()
    with pytest.raises(berth.BadValue, match="part"):
        pickle.dumps(berth.resolve("cuda:1/units=16").device)


@pytest.mark.parametrize("module", [[], [sys.executable, "-m"]])
def test_the_command_leaves_its_program_s_signals_alone(module):
    show = ["grep", "^Sig[IB]", "/proc/self/status"]
    command = [*module, "berth" if module else f"{sys.prefix}/bin/berth", "run", "--"]
    assert subprocess.check_output(command + show) == subprocess.check_output(show)
