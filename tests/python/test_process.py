"""The package within a process: signals, the GIL, forks, exits and other libraries."""

import itertools
import signal
import subprocess

import numpy as np
import pytest
from package import output_of, script
from pictures import photo

START = """
import os, threading, time
import numpy as np, warpline as wl
path = sys.argv[1]
small = wl.Pipeline().resize(size=(8, 8))
"""


@pytest.fixture
def picture(tmp_path):
    photo(np.random.default_rng(0), 1500, 1000).save(tmp_path / "a.jpg")
    return tmp_path / "a.jpg"


# Uninterrupted, each of these takes far longer than the test waits.
@pytest.mark.parametrize(
    "call",
    [
        "small([path] * 200_000)",
        "list(wl.Loader([path] * 200_000, small, 200_000))",
        "wl.run(path + 's', path + '.out', small)",
    ],
)
def test_ctrl_c_ends_a_long_call_and_leaves_the_package_working(picture, call):
    if "run" in call:
        (picture.parent / "a.jpgs").mkdir()
        for number in range(30_000):
            (picture.parent / f"a.jpgs/{number}.jpg").symlink_to(picture)
    # The timer's thread can print only if the call has let go of the GIL.
    text = f"""{START}
# A shell's background job inherits an ignored SIGINT.
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
def tell():
    while len(os.listdir("/proc/self/task")) < before + 2:
        time.sleep(0.01)
    print("at work", flush=True)
before = len(os.listdir("/proc/self/task"))
threading.Thread(target=tell).start()
try:
    {call}
except KeyboardInterrupt:
    print("interrupted", small(path).shape)
"""
    with subprocess.Popen(script(text, picture), stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "at work\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == "interrupted (5, 8, 3)\n"


def test_a_function_lets_other_threads_run(picture):
    # With so long an interval, only a call that releases the GIL lets the other thread count.
    text = f"""{START}
values, counts = np.ones((2048, 2048)), [0]
wl.dct(values)
def count():
    while True:
        counts[0] += 1
        time.sleep(0.0001)
sys.setswitchinterval(1000)
threading.Thread(target=count, daemon=True).start()
before = counts[0]
wl.dct(values, threads=1)
print(counts[0] > before)
"""
    assert output_of(text, picture) == "True\n"


FORKING = f"""{START}
import gc, warnings
warnings.simplefilter("ignore", DeprecationWarning)
def in_child(*calls):
    if os.fork() == 0:
        for call in calls:
            try:
                call()
                print("worked", flush=True)
            except wl.DeviceError as error:
                print("refused" if "fork" in str(error) else error, flush=True)
        globals().pop("batches", None)
        gc.collect()
        sys.exit()
    assert os.wait()[1] == 0
def transform():
    assert wl.dct(np.ones((1024, 1024)), threads=4)[0, 0].round() == 1024
"""


def test_a_child_works_unless_it_was_forked_in_the_middle_of_work(picture):
    text = f"""{FORKING}
transform()
loader = wl.Loader([path] * 20, small, 2)
next(iter(loader))
in_child(transform, lambda: wl.read(path), lambda: next(iter(loader)))
batches = iter(loader)
next(batches)
in_child(transform, lambda: next(batches))
print(len(list(batches)))
"""
    assert output_of(text, picture).split() == ["worked"] * 3 + ["refused"] * 2 + ["9"]


def test_a_child_cannot_use_the_cuda_of_its_parent(on_gpu, picture):
    text = f"""{FORKING}
held = wl.read(path, "cuda")
in_child(lambda: wl.read(path, "cuda"), held.numpy, lambda: wl.dct(held), transform)
print(len(held.numpy()))
"""
    assert output_of(text, picture).split() == ["refused"] * 3 + ["worked", "1000"]


def test_python_exits_cleanly_in_the_middle_of_an_epoch(on_device, picture):
    text = f"""{START}
batches = iter(wl.Loader([path] * 9999, small, 2, device=sys.argv[2]))
kept = next(batches)
print(len(kept))
"""
    assert output_of(text, picture, on_device.device) == "2\n"


@pytest.mark.parametrize(
    "order", list(itertools.permutations(["warpline", "PIL.Image", "cv2"])), ids="-".join
)
def test_it_imports_beside_other_codecs_in_any_order_and_without_torch(picture, order):
    text = f"""import {", ".join(order)}, numpy
ours = warpline.read(sys.argv[1])
assert (ours == numpy.asarray(PIL.Image.open(sys.argv[1]))).all()
assert (ours == cv2.imread(sys.argv[1])[..., ::-1]).all()
print("torch" in sys.modules)
"""
    assert output_of(text, picture) == "False\n"
