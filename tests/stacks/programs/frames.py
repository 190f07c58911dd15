"""Compares the stacks that the guest library takes with what Python itself says. Arguments: library, scenario."""
import asyncio
import ctypes
import os
import sys
import threading
import time

guest = ctypes.CDLL(sys.argv[1])  # Calls through CDLL release the GIL.
guest.guest_frames.restype = guest.guest_warnings.restype = ctypes.c_char_p
guest.guest_start()
checked = []


def python_frames(stack):
    lines = guest.guest_frames(stack).split(b"\n")
    return [os.fsdecode(line) for line in lines if line.startswith(b"P ")]


def frames_from(frame):
    while frame:
        code = frame.f_code
        yield f"P {frame.f_lineno} {getattr(code, 'co_qualname', code.co_name)} {code.co_filename}"
        frame = frame.f_back


def check():
    stack, expected = guest.guest_capture(), list(frames_from(sys._getframe()))
    if python_frames(stack) != expected:
        print("got", python_frames(stack), "expected", expected, flush=True)
        os._exit(1)
    checked.append(stack)


class Model:
    def __init__(self):
        check()

    def __getitem__(self, index):
        check()

    @property
    def loss(self):
        check()


def generator():
    yield check()
    yield check()


async def coroutine():
    await asyncio.sleep(0)
    check()


def shapes():
    for _ in range(200):  # Often enough for the interpreter to specialise the calls.
        model = Model()
        model[0]
        model.loss
        list(generator())
        [check() for _ in range(2)]
        list(map(lambda _: check(), [1, 2]))
        try:
            raise ValueError
        except ValueError:
            check()
    assert len(set(checked)) < 100, "stacks are not interned"
    asyncio.run(coroutine())
    for name in ["/tmp/é/模型😀.py", os.fsdecode(b"/tmp/\xff.py")]:
        exec(compile("def größe():\n  check()\ngröße()", name, "exec"), {"check": check})
    sys.settrace(lambda *_: check())
    Model()
    sys.settrace(None)


def cells():
    """Each code object is freed before the next is made, so they share an address."""
    for cell in range(300):
        exec(compile("\n" * (cell % 3) + "check()", f"/tmp/cell{cell // 6:04}.py", "exec"))


def threads():
    sys.setswitchinterval(1e-5)
    workers = [threading.Thread(target=cells) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert len(checked) == 1200


def held_gil():
    """A thread that the interpreter does not know takes its stack while this one holds the GIL."""
    libc = ctypes.PyDLL(None)
    thread, stack = ctypes.c_ulong(), ctypes.c_void_p()
    libc.pthread_create(ctypes.byref(thread), None, guest.guest_capture, None)
    libc.pthread_join(thread, ctypes.byref(stack))
    assert stack.value and python_frames(stack.value & 0xFFFFFFFF) == []


def daemons():
    def spin():
        while True:
            guest.guest_capture()

    for _ in range(3):
        threading.Thread(target=spin, daemon=True).start()
    time.sleep(0.02)
    check()


def unknown():
    stack = guest.guest_capture()
    assert stack != 0 and python_frames(stack) == []
    print(guest.guest_warnings().decode(), end="")


globals()[sys.argv[2]]()
print("passed")
