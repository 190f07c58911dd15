"""Python programs for the sampler to look at. Each goes on until it is sent a line.

Arguments: the scenario, and statements to run before and after CUDA starts.
"""
import ctypes
import fcntl
import gc
import itertools
import json
import os
import queue
import select
import sys
import threading
import time
from pathlib import Path

from sandbox import *

printing = threading.Lock()
going = True
busy = []  # Threads that end once `going` is false.


def background(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def here():
    """Says what the caller's stack is, as Python has it. It returns 0, so that it fits on the line that it describes."""
    frame, frames = sys._getframe(1), []
    while frame:
        code = frame.f_code
        frames.append([getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno])
        frame = frame.f_back
    with printing:
        print(json.dumps([threading.current_thread().name, threading.get_native_id(), frames]), flush=True)
    return 0


def named(**functions):
    threads = [threading.Thread(target=function, name=name, daemon=True) for name, function in functions.items()]
    for thread in threads:
        thread.start()
    return threads


def nested(depth, function):
    return nested(depth - 1, function) if depth else function()


class Shapes:
    def __init__(self):
        list(self.generator())

    def generator(self):
        yield self.attribute

    @property
    def attribute(self):
        list(map(lambda _: time.sleep(here() + 1000), [0]))


def long_function():
    """Lines go forwards and backwards by more than a byte holds."""
    source = "def größe():\n  return max(0,\n" + "\n" * 5000 + "time.sleep(here() + 1000)," + "\n" * 300 + "1)\ngröße()"
    exec(compile(source, "/tmp/é/模型😀.py", "exec"), dict(globals()))


def states():
    unread, unwritten = os.pipe()
    locked = threading.Lock()
    locked.acquire()
    fcntl.flock(os.open(".", os.O_RDONLY), fcntl.LOCK_EX)
    named(
        sleeping=lambda: time.sleep(here() + 1000),
        reading=lambda: os.read(unread, here() + 1),
        writing=lambda: os.write(os.pipe()[1], bytes(here() + 1 << 24)),
        waiting=lambda: select.select([unread], [], [], here() + 1000),
        lock=lambda: locked.acquire(timeout=here() + 1000),
        blocked=lambda: fcntl.flock(os.open(".", os.O_RDONLY), here() + fcntl.LOCK_EX),
        shapes=Shapes,
        long=long_function,
        deep=lambda: nested(290, lambda: time.sleep(here() + 1000)),
        deeper=lambda: nested(900, lambda: time.sleep(here() + 1000)),
    )


def launch():
    driver.standin_launch(b"work", ctypes.c_size_t(0), ctypes.c_uint64(1))


def sleeper():
    named(sleeper=lambda: launch() or time.sleep(here() + 1000))


def spin():
    said = False
    while going: said = said or here() == 0


def fight():
    busy.extend(named(one=spin, other=spin))


def collection():
    class Cycle:
        def __del__(self):
            spin()

    def collect():
        cycle = Cycle()
        cycle.itself = cycle
        del cycle
        gc.collect()

    gc.disable()
    busy.extend(named(collector=collect))


def cells():
    """Each code object is freed before the next is made, so they share an address. Names and lines go together."""
    for cell in itertools.takewhile(lambda _: going, itertools.cycle(range(40))):
        source = "\n" * cell + f"def cell{cell:02}(): sum(range({cell * 300}))\ncell{cell:02}()"
        space = {}
        exec(compile(source, f"/cells/{cell:02}.py", "exec"), space)
        space.clear()
        [f"secret{number}.py" for number in range(20)]


def come_and_go():
    while going:
        for thread in [background(nested, depth, lambda: time.sleep(0.002)) for depth in range(0, 200, 40)]:
            thread.join()


def fork_again_and_again():
    while going:
        child = os.fork()
        if child == 0:
            background(sum, range(1000)).join()
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0


def churn():
    sys.setswitchinterval(1e-4)
    busy.extend(map(background, (cells, come_and_go, fork_again_and_again)))
    background(nested, 100, lambda: time.sleep(1000))  # The interpreter frees its frames at exit.


def crowd():
    jobs = queue.SimpleQueue()
    for _ in range(150):
        background(jobs.get)
    busy.extend(named(latest=spin))


def worker():
    time.sleep(0.1)  # For the sampler to open its files.
    if os.fork() != 0:
        return
    Path("/proc/self/comm").write_text("data (worker) 1")
    while time.process_time() < 0.1:
        pass
    print(json.dumps([os.getpid(), [os.path.realpath(file) for file in Path("/proc/self/fd").iterdir()]]), flush=True)
    select.select([sys.stdin], [], [])  # Until the test closes it.
    os._exit(0)


scenario, before, after = sys.argv[1:]
exec(before)
driver = ctypes.CDLL("libcuda.so.1")
driver.standin_init()
launch()
exec(after)
print("started", flush=True)
globals()[scenario]()
sys.stdin.readline()
# Python 3.10 itself can crash if a daemon thread waits for the GIL while it exits.
going = False
for thread in busy:
    thread.join()
