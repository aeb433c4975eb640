import ctypes
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import berth


def bound_gpu():
    return ctypes.CDLL("libcuda.so.1").StandInBoundGpu(0)


def test_importing_and_choosing_the_cpu_open_no_driver(run):
    code = """
        import berth, sys
        def is_open(): return "libcuda" in open("/proc/self/maps").read()
        berth.initialize("cpu")
        print(is_open(), {"numpy", "threadpoolctl"} & set(sys.modules))
        berth.devices()
        print(is_open())
    """
    assert run(code).splitlines() == ["False set()", "True"]


def test_initialize_chooses_and_says_why():
    device = berth.initialize("cuda:2,cuda:1", num_threads=1)
    assert str(device) == "cuda:1"
    assert device == berth.current_device() == berth.last_selection().device
    assert bound_gpu() == 1
    assert berth.current_threads() == 1
    assert any("prohibit" in reason.lower() for reason in berth.last_selection().reasons)


def test_options_and_ranks_choose_among_the_gpus():
    berth.initialize("cuda:free/memory=40G/count=2")
    assert {str(device) for device in berth.last_selection().devices} == {"cuda:0", "cuda:3"}
    assert str(berth.resolve("cuda:rank", local_rank=1, local_size=2).device) == "cuda:1"


def test_the_variable_chooses_unless_the_program_does(run):
    code = "import berth; print(berth.current_device(), berth.initialize('cuda:1'))"
    assert run(code, BERTH_DEVICE="cuda:3") == "cuda:3 cuda:1"
    code = "import berth; print(berth.initialize(use_environment=False))"
    assert run(code, BERTH_DEVICE="cuda:3") == "cuda:0"


@pytest.mark.parametrize("call", [berth.initialize, berth.set_device, berth.resolve])
@pytest.mark.parametrize(
    ("selector", "error", "code"),
    [("cdua", berth.BadValue, 2), ("cuda:9", berth.DeviceUnavailable, 3)],
)
def test_a_failure_names_the_selector_and_changes_nothing(call, selector, error, code):
    with pytest.raises(error, match=selector) as caught:
        call(selector)
    assert isinstance(caught.value, berth.Error)
    assert caught.value.exit_code == code
    assert str(berth.current_device()) == str(berth.last_selection().device) == "serial:0"


@pytest.mark.parametrize(
    ("call", "start"),
    [
        (lambda: berth.initialize("cuda:9"), "berth.initialize(selector=cuda:9): "),
        (lambda: berth.resolve(num_threads=-1), "berth.resolve(num_threads=-1): "),
        (lambda: berth.set_device("cdua"), 'berth.set_device("cdua"): '),
        (berth.scope("cuda:9").__enter__, 'berth.scope("cuda:9"): '),
        (berth.claim("cuda:9").__enter__, 'berth.claim("cuda:9"): '),
        (lambda: berth.initialize(local_rank=2, local_size=2), "local_rank=2: "),
    ],
)
def test_a_message_names_the_python_call(call, start):
    with pytest.raises(berth.Error) as caught:
        call()
    assert str(caught.value).startswith(start)


def test_initialize_takes_a_device():
    gpu = berth.devices("cuda")[3]
    assert berth.initialize(gpu) == gpu
    assert bound_gpu() == 3


def test_a_size_needs_a_rank():
    with pytest.raises(ValueError, match="local_rank"):
        berth.initialize(local_size=2)


def test_a_listed_device_can_be_set_but_a_part_is_not_taken_for_its_whole():
    berth.set_device(berth.devices("cuda")[3])
    assert bound_gpu() == 3
    with pytest.raises(berth.BadValue, match="part"):
        berth.set_device(berth.resolve("cuda:1/units=16").device)
    assert str(berth.current_device()) == "cuda:3"


def test_scopes_nest_belong_to_their_thread_and_survive_exceptions():
    berth.set_device("cuda:0")
    with berth.scope("cuda:1") as outer:
        assert (str(outer), bound_gpu()) == ("cuda:1", 1)
        with pytest.raises(KeyError), berth.scope(berth.devices("cuda")[3]):
            raise KeyError
        with berth.scope(berth.resolve("cpu", num_threads=1)):
            assert (berth.current_device().backend, berth.current_threads()) == ("tbb", 1)
        with ThreadPoolExecutor() as pool:
            assert str(pool.submit(berth.current_device).result()) == "cuda:0"
        assert berth.current_device() == outer
    assert (str(berth.current_device()), bound_gpu()) == ("cuda:0", 0)


def test_scopes_left_out_of_turn_are_reported_and_all_end():
    def task(selector):
        with berth.scope(selector):
            yield

    first, second = task("cuda:0"), task("cuda:1")
    next(first), next(second)
    with pytest.raises(berth.Error, match="await or yield"):
        next(first, None)
    assert str(berth.current_device()) == "cuda:1"
    next(second, None)
    assert str(berth.current_device()) == "serial:0"


@pytest.fixture
def holder(start):
    """A process that holds a machine's only GPU until its input ends."""
    code = "import berth, sys; print(berth.initialize('cuda:free')); sys.stdin.read()"
    process = start(code, STANDIN_GPUS="cc=90")
    assert process.stdout.readline() == "cuda:0\n"
    return process


@pytest.mark.parametrize(
    "call", ["initialize(%r)", "set_device(%r)", "scope(%r).__enter__()", "claim(%r).__enter__()"]
)
def test_ctrl_c_ends_a_wait(holder, start, call):
    code = f"""
        import berth, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        berth.initialize("serial")
        try:
            berth.{call % "cuda:free/wait=forever,cpu"}
        except KeyboardInterrupt:
            print("interrupted on", berth.current_device())
    """
    waiter = start(code, STANDIN_GPUS="cc=90")
    assert "waiting" in waiter.stderr.readline()
    waiter.send_signal(signal.SIGINT)
    assert waiter.communicate(timeout=60)[0] == "interrupted on serial:0\n"


def test_other_threads_run_during_a_wait(holder, start):
    code = """
        import berth, threading
        threading.Thread(target=lambda: print(input(), len(berth.devices("cuda")))).start()
        print(berth.initialize("cuda:free/wait=1m"))
    """
    waiter = start(code, STANDIN_GPUS="cc=90")
    assert "waiting" in waiter.stderr.readline()
    print("running", file=waiter.stdin, flush=True)
    assert waiter.stdout.readline() == "running 1\n"
    holder.stdin.close()
    assert waiter.stdout.readline() == "cuda:0\n"
