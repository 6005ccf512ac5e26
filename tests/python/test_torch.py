"""warpline.torch, and what a consumer's streams may rely on. These need torch."""

import importlib

import numpy as np
import pytest
import scipy.fft
from package import MEAN, STD, host, output_of, wl
from pictures import assert_close, assert_same, photo

torch = pytest.importorskip("torch")
transforms = importlib.import_module("warpline.torch")
# torch.cuda._sleep counts clock cycles, and these are about a tenth of a second.
LONG = 200_000_000
TRAIN = wl.Pipeline().random_resized_crop(64).random_flip().normalize(MEAN, STD, dtype="f16", layout="chw")


@pytest.fixture
def values(on_device):
    generator = torch.Generator().manual_seed(0)
    return (
        torch.randn(2, 4, 5, dtype=torch.float64, generator=generator).to(on_device.device).requires_grad_()
    )


@pytest.fixture
def paths(inputs):
    rng = np.random.default_rng(0)
    for number in range(16):
        photo(rng, *rng.integers(100, 300, 2)).save(inputs / f"{number}.jpg", progressive=number == 0)
    return sorted(inputs.iterdir())


@pytest.mark.parametrize("kind", [1, 2, 3, 4])
@pytest.mark.parametrize("norm", ["ortho", "backward", "forward"])
def test_the_transforms_are_scipys_and_pass_gradcheck(values, kind, norm):
    for ours, cosine, sine in [
        (transforms.dct, scipy.fft.dct, scipy.fft.dst),
        (transforms.idct, scipy.fft.idct, scipy.fft.idst),
    ]:

        def transform(x, ours=ours):
            return ours(x, kind, norm=norm, basis=("cos", "sin"))

        expected = sine(cosine(host(values.detach()), kind, axis=-2, norm=norm), kind, axis=-1, norm=norm)
        assert_close(host(transform(values).detach()), expected, 1e-12)
        assert torch.autograd.gradcheck(transform, values)
        assert torch.autograd.gradgradcheck(transform, values, fast_mode=True)


def test_dreamplaces_transforms_are_their_sums(values):
    def matrix(length, wave):
        k, n = np.ogrid[:length, :length]
        return wave(np.pi * n * (2 * k + 1) / (2 * length)) * np.where(n == 0, 1, 2)

    x = host(values.detach())
    for ours, down, across in [
        (transforms.idxst_idct, np.sin, np.cos),
        (transforms.idct_idxst, np.cos, np.sin),
    ]:
        assert_close(host(ours(values).detach()), matrix(4, down) @ x @ matrix(5, across).T, 1e-12)
        assert torch.autograd.gradcheck(ours, values)


def test_scipys_none_is_not_taken_for_the_default_norm(values):
    with pytest.raises(wl.UsageError, match="backward"):
        transforms.dct(values, norm=None)


def test_a_device_may_be_torchs(values, paths):
    assert_same(host(wl.read(paths[0], device=values.device)), wl.read(paths[0]))


def test_a_plain_function_never_drops_a_gradient(values):
    with pytest.raises(wl.UsageError, match=r"warpline\.torch"):
        wl.dct(values)
    with pytest.raises(wl.InputError, match="bfloat16"):
        wl.dct(values.detach().bfloat16())
    saved = values.detach().clone()
    product = (values * saved).sum()
    wl.sigmoid(saved, out=saved)
    with pytest.raises(RuntimeError, match="inplace"):
        product.backward()


@pytest.mark.parametrize("order", ["warpline, torch", "torch, warpline"])
def test_it_imports_beside_torch(on_device, order):
    text = f"import {order}; print(round(warpline.dct(torch.ones(4, 4, device=sys.argv[1]))[0, 0].item()))"
    assert output_of(text, on_device.device) == "4\n"


def test_cuda_work_is_queued_on_the_callers_stream_and_not_waited_for(on_gpu):
    given, other = torch.zeros(512, 512, device="cuda"), torch.cuda.Stream()
    with torch.cuda.stream(other):
        other.wait_stream(torch.cuda.default_stream())
        wl.dct(given.fill_(0).T)
        wl.dct(given)
        torch.cuda._sleep(10 * LONG)
        results = [
            wl.dct(given.fill_(number).T if number % 2 else given.fill_(number)) for number in range(5)
        ]
        assert not other.query()
    other.synchronize()
    assert [round(result[0, 0].item()) for result in results] == [512 * number for number in range(5)]


@pytest.mark.parametrize("taken_on_its_stream", [True, False])
def test_no_cuda_batch_is_used_again_while_a_slow_consumer_may_read_it(on_gpu, paths, taken_on_its_stream):
    expected = np.concatenate([batch.images for batch in wl.Loader(paths * 20, TRAIN, 8)])
    copies, slow = torch.empty(expected.shape, dtype=torch.float16, device="cuda"), torch.cuda.Stream()
    # So little memory keeps the loader from preparing all the batches before the first is let go.
    for number, batch in enumerate(wl.Loader(paths * 20, TRAIN, 8, device="cuda", device_memory="2M")):
        with torch.cuda.stream(slow if taken_on_its_stream else None):
            images = torch.from_dlpack(batch.images)
        with torch.cuda.stream(slow):
            torch.cuda._sleep(LONG // 4)
            copies[8 * number : 8 * number + 8] = images
    slow.synchronize()
    assert_same(host(copies), expected)


def test_a_cuda_array_goes_to_each_library_without_a_copy(on_gpu, paths):
    cupy, jax = pytest.importorskip("cupy"), pytest.importorskip("jax")
    array, expected = wl.read(paths[1], "cuda"), wl.read(paths[1])
    assert (array.shape, array.dtype, array.device) == (expected.shape, np.uint8, "cuda:0")
    tensors = [
        torch.from_dlpack(array),
        torch.from_dlpack(array.__dlpack__()),
        torch.as_tensor(array, device="cuda"),
    ]
    others = [cupy.asarray(array), cupy.from_dlpack(array)]
    assert len({tensor.data_ptr() for tensor in tensors} | {other.data.ptr for other in others}) == 1
    copy = torch.from_dlpack(array.__dlpack__(copy=True))
    assert copy.data_ptr() != tensors[0].data_ptr()
    others += [copy, jax.dlpack.from_dlpack(array), np.from_dlpack(array, device="cpu")]
    array.__dlpack__(max_version=(1, 0))
    del array
    wl.read(paths * 4, "cuda")
    for taken in tensors + others:
        assert_same(host(taken), expected)
    pipeline = wl.Pipeline().resize(size=(9, 9), fit="fill")
    assert_same(pipeline([tensors[0][::2], others[0][::2]]).numpy(), pipeline([expected[::2]] * 2))
