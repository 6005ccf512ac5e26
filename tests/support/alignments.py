"""Pictures to align, and their fits."""

import json

import cv2
import numpy as np


def texture(seed, shape=(300, 400)):
    rng = np.random.default_rng(seed)
    layers = (cv2.GaussianBlur(rng.normal(size=(*shape, 3)), (0, 0), sigma) * sigma for sigma in (1.5, 4, 9))
    return (128 + 90 * sum(layers)).clip(0, 255).astype(np.uint8)


def fit_of(warpline, picture, reference, *options):
    done = warpline.on("homography", picture, "--reference", reference, "--no-warp", *options, code=None)
    fit = json.loads(done.stdout)
    assert done.returncode == (0 if fit["reliable"] else 1)
    return fit


def fit_of_arrays(warpline, picture, reference, *options):
    return fit_of(
        warpline, warpline.save("picture.npy", picture), warpline.save("reference.npy", reference), *options
    )


def shift(x, y):
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]])


def fit_of_scene(warpline, scene, *options):
    return fit_of_arrays(warpline, scene.picture, scene.reference, *options)
