"""`fieldline.neighbors` and `fieldline.sort_pairs`."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import fieldline

RANDOM = np.random.default_rng(1)
POINTS = RANDOM.random((3000, 3))


def same_pairs(found, expected):
    return found.shape == expected.shape and np.array_equal(np.unique(found, axis=0), np.unique(expected, axis=0))


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("period", [None, 1])
def test_neighbors_are_those_of_a_tree(device, dimensions, period):
    points = POINTS[:, :dimensions]
    expected = KDTree(points, boxsize=period).query_pairs(0.07, output_type="ndarray")
    assert len(expected) > 3000
    assert same_pairs(fieldline.neighbors(points, 0.07, device, period=period), expected)


@pytest.mark.parametrize("dtype", ["u1", "i8", "f2", ">f4", "g", "c16", "O"])
def test_neighbors_take_any_dtype_and_strides(dtype):
    whole = (20 * POINTS).astype(int)
    points = np.asfortranarray(whole.astype(dtype))[::-2]
    expected = KDTree(whole[::-2]).query_pairs(2, output_type="ndarray")  # with many at exactly that distance
    assert same_pairs(fieldline.neighbors(points, 2), expected)


def test_no_neighbors_are_an_empty_array(device):
    for points in (np.empty((0, 3)), POINTS[:1], POINTS[:5]):
        assert fieldline.neighbors(points, 1e-6, device).shape == (0, 2)


@pytest.mark.parametrize(
    ("points", "radius"),
    [
        (POINTS.T, 1),
        (POINTS[0], 1),
        (POINTS[None], 1),
        ([[0, 0, 0], [0, 0]], 1),
        (POINTS * np.nan, 1),
        (POINTS, -1),
        (POINTS, [1, 2]),
        ([["a"] * 3], 1),
    ],
)
def test_neighbors_refuse_bad_input(points, radius):
    with pytest.raises(ValueError):
        fieldline.neighbors(points, radius)


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "u4", ">i4", "u8", "i8", "f2", "f4", ">f8", "g", "U5", "M8[s]"])
def test_the_sort_is_stable_and_keeps_dtypes(device, dtype):
    keys = (
        RANDOM.integers(-(2**63), 2**63, 500).repeat(6).astype(dtype)
        if dtype[-2:-1] in "ui"
        else RANDOM.integers(-50, 50, 3000).astype(dtype)
    )
    if keys.dtype.kind == "f":
        keys[:7] = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-7]
    keys = RANDOM.permutation(keys)[::-1]
    order = np.argsort(keys, kind="stable")
    before = keys.copy()
    found_keys, found_values = fieldline.sort_pairs(keys, POINTS, device)
    assert found_keys.dtype == keys.dtype and found_keys.tobytes() == keys[order].tobytes()
    assert np.array_equal(found_values, POINTS[order])
    np.testing.assert_array_equal(keys, before)


def test_the_sort_takes_lists_and_refuses_wrong_shapes(device):
    assert [part.tolist() for part in fieldline.sort_pairs([3, -1, 2], ["c", "a", "b"], device)] == [
        [-1, 2, 3],
        ["a", "b", "c"],
    ]
    assert [part.size for part in fieldline.sort_pairs([], [], device)] == [0, 0]
    for keys, values in [([1, 2], [1]), ([[1, 2]], [[1, 2]]), (1, 1), ([1], 1)]:
        with pytest.raises(ValueError, match="shape"):
            fieldline.sort_pairs(keys, values, device)
