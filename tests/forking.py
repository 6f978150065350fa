"""Forking workers and background jobs from a process that has imported their libraries.

A new one spends two seconds on imports, and the tests start hundreds. A fork is still a process of
its own, which runs the same module with the same pipes, folder and environment. Tests about how
processes start and end, or about what a new one knows, are marked ``new_processes``.

``python -m tests.forking DESCRIPTOR`` is the process that forks, and listens on that socket.
"""

import gc
import os
import pickle
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

#: The environment variable with the socket's path. Without it, processes are started anew.
SETTING = "FAIREXPLAIN_TESTS_FORK"
_STARTERS = ("fairexplain.workers.worker", "fairexplain.api.jobs.running")
_IMPORTED = (
    "fairexplain.api.cohorts.batches",
    "fairexplain.api.studies.searching",
    "fairexplain.search.alternatives.evaluator",
    "fairexplain.search.evaluator",
    "fairexplain.search.optimizer",
    "sklearn.ensemble",
    "catboost",
    "lightgbm",
    "xgboost",
)
_MOST_BYTES = 2**18


@contextmanager
def serve_forks():
    """Give the path of a socket that forks can be asked for at. They need Linux."""
    if sys.platform != "linux":
        yield ""
        return
    with tempfile.TemporaryDirectory() as folder, _new_socket() as listener:
        listener.bind(path := str(Path(folder, "socket")))
        listener.listen(64)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
            stdin=subprocess.PIPE,  # it ends when this closes
            pass_fds=[listener.fileno()],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )
        listener.close()
        try:
            yield path
        finally:
            process.communicate()


def install():
    """Make the package in this process ask for forks, wherever ``SETTING`` is set."""
    for name in _STARTERS:
        import_module(name).subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": _start})


def _start(command, **options):
    path = os.environ.get(SETTING)
    return Fork(path, command, **options) if path else subprocess.Popen(command, **options)


class Fork:
    """What the package uses of a ``Popen`` for ``python -P -m MODULE ...``."""

    def __init__(self, path, command, *, stdin, stdout, env, stderr=None, **_):
        self.returncode = None
        with Path(os.devnull).open("r+b") as nothing:
            streams = [
                nothing.fileno(),
                nothing.fileno(),
                2 if stderr is None else nothing.fileno(),
            ]
            is_piped = stdin == stdout == subprocess.PIPE
            if is_piped:
                (streams[0], calls), (answers, streams[1]) = os.pipe(), os.pipe()
                self.stdin, self.stdout = os.fdopen(calls, "wb"), os.fdopen(answers, "rb")
            self._line = _new_socket()
            self._line.connect(path)
            request = command[command.index("-m") + 1 :], env, Path.cwd()
            socket.send_fds(self._line, [pickle.dumps(request)], streams)
        if is_piped:
            os.close(streams[0])
            os.close(streams[1])
        self.pid = int(self._line.recv(32))

    def poll(self):
        with suppress(BlockingIOError):
            self._read_code(socket.MSG_DONTWAIT)
        return self.returncode

    def wait(self):
        self._read_code(0)
        return self.returncode

    def kill(self):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def _read_code(self, flags):
        if self.returncode is None:  # a peek leaves it for any other thread that waits
            self.returncode = int(self._line.recv(32, flags | socket.MSG_PEEK) or -signal.SIGKILL)

    def __del__(self):
        self._line.close()


def _new_socket():
    return socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)


@cache
def _import_libraries():
    gc.disable()
    for module in _IMPORTED:
        import_module(module)
    import_module("fairexplain.recourse.compiler").load_kernel()
    install()
    gc.freeze()
    gc.enable()


def _fork_on_request(listener):
    """Each caller is sent its fork's pid, and later its exit code."""
    sockets = [listener]
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        _import_libraries()  # only now, since many runs of a few tests start no process
        line, _ = listener.accept()
        request, streams, *_ = socket.recv_fds(line, _MOST_BYTES, 3)
        if not request:  # the caller was killed meanwhile
            line.close()
            continue
        sockets = [line, *(each for each in sockets if each.fileno() >= 0)]
        if not (pid := os.fork()):
            for each in sockets:  # or a caller would not notice that this process has ended
                each.close()
            _run(*pickle.loads(request), streams)
        for stream in streams:
            os.close(stream)
        threading.Thread(target=_report, args=(pid, line), daemon=True).start()


def _report(pid, line):
    with suppress(OSError):
        line.send(b"%d" % pid)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with line, suppress(OSError):
        line.send(b"%d" % code)


def _run(words, environment, folder, streams):
    try:
        os.setsid()
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        sys.path[:] = environment["PYTHONPATH"].split(os.pathsep)
        sys.argv[:] = map(str, words)
        sys.modules.pop(words[0], None)
        import_module("numpy.random").seed()  # or every fork would draw the same numbers
        runpy.run_module(words[0], run_name="__main__")
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    _fork_on_request(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
