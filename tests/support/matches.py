"""Tables of matches with a known homography."""

import json

import numpy as np

TRUTH = np.array([[0.9, 0.1, 30], [-0.15, 1.05, 20], [1e-4, -5e-5, 1]])
CORNERS = np.array([[0, 0], [1000, 0], [1000, 800], [0, 800.0]])


def apply(matrix, points):
    mapped = np.c_[points, np.ones(len(points))] @ np.asarray(matrix).T
    return mapped[:, :2] / mapped[:, 2:]


def errors(matrix, table):
    return np.linalg.norm(apply(matrix, table[:, :2]) - table[:, 2:], axis=1)


def exact(points, matrix=TRUTH):
    return np.c_[points, apply(matrix, points)]


def corner_error(matrix):
    return errors(matrix, exact(CORNERS)).mean()


def synthetic(count, inliers, sigma=0.5, seed=0):
    rng = np.random.default_rng(seed)
    table = exact(rng.random((count, 2)) * CORNERS[2])
    table[:, 2:] += rng.normal(0, sigma, (count, 2))
    table[inliers:, 2:] = rng.random((count - inliers, 2)) * CORNERS[2]
    return rng.permutation(table)


def fit(warpline, table, *flags, code=0):
    return json.loads(warpline.on("homography", warpline.save("m.npy", table), *flags, code=code).stdout)
