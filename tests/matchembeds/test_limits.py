import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil
import pytest

import matchembeds
from matchembeds import InputError
from matchembeds.limits import call_in_fork, restart_clock, run_limited, stop_servers
from matchembeds.notices import notify
from tests.processes import assert_all_end, family, started, wait_until

MIB = 1 << 20


def test_returns_the_value_from_another_process():
    outcome = run_limited(os.getpid, timeout=60, memory=100 * MIB)
    assert outcome.failure is None
    assert outcome.cpu_seconds > 0
    assert outcome.value not in (None, os.getpid())


def test_raises_what_the_work_or_the_setup_raises():
    def refuse():
        raise InputError("no good", "file", 3)

    with pytest.raises(InputError, match="file:3: no good"):
        run_limited(refuse)
    with pytest.raises(InputError, match="file:3: no good"):
        run_limited(int, setup=refuse)


def test_an_exception_that_cannot_be_pickled_keeps_its_message():
    def fail():
        raise ValueError("the cause", threading.Lock())

    with pytest.raises(RuntimeError, match="the cause"):
        run_limited(fail)


def test_kills_work_that_ignores_signals():
    def stubborn():
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        time.sleep(600)

    outcome = run_limited(stubborn, timeout=0.05)
    assert (outcome.failure, outcome.value) == ("timeout", None)
    assert outcome.seconds > 0.05


def test_an_answer_past_the_limit_is_a_timeout():
    assert run_limited(partial(time.sleep, 0.01), timeout=0.005).failure == "timeout"


def test_setup_runs_once_and_neither_it_nor_unpickling_is_charged(tmp_path):
    log = tmp_path / "log"

    def setup():
        time.sleep(1.1)
        with log.open("a") as file:
            file.write("loaded\n")

    class SlowToArrive:
        def __reduce__(self):
            return time.sleep, (1.1,)

    assert run_limited(partial(str, SlowToArrive()), timeout=1, setup=setup).failure is None
    assert run_limited(int, timeout=1, setup=setup).failure is None
    assert log.read_text() == "loaded\n"


def test_work_can_restart_the_clock_after_parsing():
    def work():
        time.sleep(1)
        restart_clock()

    assert run_limited(work, timeout=60).seconds < 1


@pytest.mark.parametrize(
    ("work", "failure", "reason"),
    [
        (os.abort, "error", "Abort"),
        (partial(os._exit, 0), "error", "exit status 0"),
        (lambda: (os.write(2, b"*** out of memory\n"), os._exit(0)), "memout", "allocation"),
        (partial(bytearray, 1 << 60), "memout", "allocation"),
        (lambda: (b"x" * (80 * MIB), time.sleep(600)), "memout", "40 MiB"),
        (lambda: len(b"x" * (60 * MIB)), "memout", "40 MiB"),
    ],
)
def test_says_how_the_work_died(work, failure, reason):
    outcome = run_limited(work, timeout=60, memory=40 * MIB)
    assert outcome.failure == failure
    assert reason in outcome.reason


def test_output_neither_blocks_the_work_nor_reaches_the_caller(capfd):
    assert run_limited(partial(print, "x" * MIB, flush=True), timeout=60).failure is None
    assert capfd.readouterr().out == ""


def test_memory_is_summed_over_descendants():
    def work():
        for _ in range(3):
            if not os.fork():
                held = b"x" * (20 * MIB)
                time.sleep(600 + len(held))
        time.sleep(600)

    outcome = run_limited(work, timeout=60, memory=50 * MIB)
    assert outcome.failure == "memout"
    assert outcome.peak_memory > 50 * MIB


def test_cpu_time_counts_descendants_waited_for_or_not():
    def work():
        read, write = os.pipe()
        for lingers in (False, True):
            if not (child := os.fork()):
                while time.process_time() < 0.1:
                    pass
                os.write(write, b"!")
                time.sleep(600 * lingers)
                os._exit(0)
            os.read(read, 1)
            if not lingers:
                os.waitpid(child, 0)

    assert run_limited(work, timeout=60).cpu_seconds > 0.19


@pytest.mark.parametrize("ending", ["return", "crash", "timeout"])
def test_no_descendant_outlives_its_run(tmp_path, ending):
    def work():
        family(tmp_path)
        if ending == "crash":
            os.abort()
        time.sleep(600 if ending == "timeout" else 0)

    outcome = run_limited(work, timeout=2 if ending == "timeout" else 60)
    assert outcome.failure == {"return": None, "crash": "error", "timeout": "timeout"}[ending]
    numbers = [int(path.name) for path in tmp_path.iterdir()]
    assert len(numbers) == 3
    assert not any(map(psutil.pid_exists, numbers))


def test_temporary_files_of_killed_work_are_removed(tmp_path):
    def work():
        (tmp_path / "name").write_text(tempfile.mkstemp()[1])
        os.abort()

    run_limited(work)
    assert not Path((tmp_path / "name").read_text()).exists()


def test_follows_the_callers_folder_and_environment(tmp_path, monkeypatch):
    run_limited(int)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLOUR", "green")
    assert run_limited(lambda: (Path.cwd(), os.environ["COLOUR"])).value == (tmp_path, "green")


def test_threads_run_at_once(tmp_path):
    def meet(name):
        (tmp_path / name).touch()
        while len(list(tmp_path.iterdir())) < 3:
            time.sleep(0.01)
        return name

    with ThreadPoolExecutor(3) as pool:
        values = pool.map(lambda name: run_limited(partial(meet, name), timeout=60).value, "abc")
        assert list(values) == list("abc")


def test_cancelling_ends_the_run(tmp_path):
    cancel = threading.Event()
    with ThreadPoolExecutor() as pool:
        future = pool.submit(run_limited, lambda: (family(tmp_path), signal.pause()), cancel=cancel)
        wait_until(lambda: len(list(tmp_path.iterdir())) == 3)
        cancel.set()
        with pytest.raises(CancelledError):
            future.result()
    assert_all_end(int(path.name) for path in tmp_path.iterdir())


def test_a_killed_warden_is_replaced_and_stopped_servers_restart():
    warden = run_limited(os.getppid).value
    os.kill(warden, signal.SIGKILL)
    second = run_limited(os.getppid).value
    assert second != warden
    stop_servers()
    assert not psutil.pid_exists(second)
    assert run_limited(int).value == 0


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_works_in_a_daemonic_fork_of_the_caller():
    ours = run_limited(os.getppid).value
    context = multiprocessing.get_context("fork")
    queue = context.SimpleQueue()
    process = context.Process(target=lambda: queue.put(run_limited(os.getppid).value), daemon=True)
    process.start()
    process.join()
    assert process.exitcode == 0
    assert queue.get() != ours == run_limited(os.getppid).value


SCRIPT = """
import signal, sys
from pathlib import Path
from matchembeds.limits import run_limited
from tests.processes import assert_all_end, family, started, wait_until

folder = Path(sys.argv[1])

def linger():
    family(folder)
    signal.pause()

run_limited(linger) if sys.argv[2] == "work" else run_limited(int, setup=linger)
"""


@pytest.mark.parametrize("stage", ["work", "setup"])
@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_nothing_outlives_a_killed_script_without_a_main_guard(tmp_path, stage, blow):
    script, numbers = tmp_path / "script.py", tmp_path / "numbers"
    script.write_text(SCRIPT)
    numbers.mkdir()
    with started([sys.executable, script, numbers, stage]) as caller:
        wait_until(lambda: len(list(numbers.iterdir())) == 3)
        below = [process.pid for process in psutil.Process(caller.pid).children(recursive=True)]
        os.killpg(caller.pid, blow)
        caller.wait(60)
    assert_all_end([*below, *(int(path.name) for path in numbers.iterdir())])


ORDINARY_USER = """
import os, signal, sys, time
from pathlib import Path
from matchembeds.limits import run_limited
from tests.processes import family

folder = Path(sys.argv[1])
print(os.getuid() != 0)
print(run_limited(lambda: time.sleep(600), timeout=0.05).failure)
hog = lambda: os.wait() if os.fork() else (b"x" * 2**26, signal.pause())
print(run_limited(hog, memory=2**25).failure)
print(run_limited(lambda: (family(folder), os.abort())).failure)
print(sum(Path("/proc", path.name).exists() for path in folder.iterdir()))
"""


def test_limits_need_no_root():
    identity = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
    path = os.pathsep.join(
        str(Path(module.__file__).parents[1]) for module in (psutil, matchembeds)
    )
    options = {"env": os.environ | {"PYTHONPATH": path}, "cwd": "/", **identity}
    # The environment's link to the interpreter may lead through root's home directory.
    for python in sys.executable, Path(sys.executable).resolve():
        with contextlib.suppress(OSError, subprocess.CalledProcessError):
            subprocess.check_call([python, "-c", "import psutil, tests.processes"], **options)
            break
    else:
        pytest.skip("an ordinary user cannot run this installation")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        printed = subprocess.check_output([python, "-c", ORDINARY_USER, folder], **options)
        assert len(list(Path(folder).iterdir())) == 3
    assert printed.decode().split() == ["True", "timeout", "memout", "error", "0"]


def test_a_notice_is_given_once_whichever_processes_have_cause(capfd):
    def setup(_server):
        notify("this may take a while")

    for server in range(2):
        run_limited(int, setup=partial(setup, server))
    assert capfd.readouterr().err == "matchembeds: this may take a while\n"
    setup(None)
    assert capfd.readouterr().err == ""


def test_a_forked_call_returns_or_raises_and_leaves_no_process():
    child = call_in_fork(os.getpid)
    assert child != os.getpid()
    assert not psutil.pid_exists(child)
    with pytest.raises(ZeroDivisionError):
        call_in_fork(lambda: 1 / 0)
    with pytest.raises(ChildProcessError):
        call_in_fork(lambda: os._exit(0))


def test_a_limited_child_does_not_fork_again():
    assert run_limited(lambda: call_in_fork(os.getpid) == os.getpid()).value is True
