"""The values of NumPy and pandas between two peers, and what a forged one cannot do."""

import datetime
from importlib.util import find_spec

import pytest
from courses import need
from loopback import BrokeOff, carried, pair

from grader.wire.frames import pack

pytestmark = pytest.mark.quick


@pytest.fixture
def np():
    need(find_spec("numpy"), "NumPy is not installed")
    return __import__("numpy")


@pytest.fixture
def pd():
    need(find_spec("pandas"), "pandas is not installed")
    return __import__("pandas")


def test_an_array_keeps_its_values_type_and_layout(np):
    grid = np.arange(24.0).reshape(2, 3, 4)
    locked = np.ones(2)
    locked.flags.writeable = False
    ours = [
        *(grid, grid.T, grid[:, ::-2, 1], grid.T.copy(order="K"), grid[:0], np.array(1j), locked),
        *(np.array(["a", "né"]), np.array([True]), np.array(["2020-01"], "M8[D]")),
        *(np.zeros(2, [("a", ">i2"), ("b", "f4")]), np.broadcast_to(np.arange(2), (3, 2))),
        *(np.frombuffer(b"ab", "u1"), np.lib.stride_tricks.sliding_window_view(np.arange(4), 2)),
    ]
    for one, other in zip(ours, carried(ours)[2], strict=True):
        assert (type(other), other.dtype, other.tolist()) == (np.ndarray, one.dtype, one.tolist())
        assert other.flags.writeable == one.flags.writeable
        assert other.strides == one.strides or not one.size


def test_scalars_and_types_keep_their_type(np):
    ours = [np.int8(1), np.float64(0.5), np.bool_(True), np.str_(""), np.dtype("f2")]
    assert [(type(x), x) for x in carried(ours)[2]] == [(type(x), x) for x in ours]


def test_changes_and_views_show_on_both_sides(np):
    ours = np.zeros((2, 2))
    near, far, theirs = carried(ours)
    far.act = lambda: theirs.fill(1) or theirs[:, 1]
    column = near.request("give")
    assert ours.tolist() == [[1, 1], [1, 1]] and column.base is ours
    column[0] = 5
    far.act = theirs.tolist
    assert near.request("give") == [[1, 5], [1, 1]]


def test_a_view_shows_and_changes_nothing_else_of_its_array(np):
    data = np.array([[1, 77], [2, 88]])
    near, far, theirs = carried(data[:, 0])
    assert set(theirs.base.view(data.dtype).tolist()) == {0, 1, 2}
    far.act = lambda: theirs.base.fill(0)
    near.request("clear")
    assert data.tolist() == [[0, 77], [0, 88]]
    far.act = lambda: theirs.base.view(data.dtype)[1::2]
    with pytest.raises(BrokeOff):
        near.request("give")


def test_a_second_view_shares_memory_with_the_first(np):
    data = np.arange(6)
    near, far, first = carried(data[:3])
    far.act = lambda views: (np.shares_memory(first, views[0]), views[0].tolist())
    assert near.request("take", [data[2:5]]) == (True, [2, 3, 4])


def test_a_generator_goes_on_where_the_other_side_stopped(np):
    for make in (np.random.default_rng, np.random.RandomState):
        ours = make(1)
        near, far, theirs = carried(ours)
        far.act = theirs.random
        assert [near.request("draw"), ours.random()] == make(1).random(2).tolist()


def test_arrays_that_nobody_holds_are_released(np):
    near, far = pair()
    far.act = lambda view: view[1:]
    for _ in range(300):
        near.request("cut", np.arange(9)[1:])
    assert len(near.table.states) < 30


EIGHT = "AAAAAAAAAAA="
OWNER = ["numpy", 2, "array", ["<i8", [1], [8], True], EIGHT]
TWISTER = {"bit_generator": "MT19937", "state": {"key": "A" * 3328, "pos": -9}}


@pytest.mark.parametrize(
    "definition",
    [
        ["array", ["|O", [1], [8], True], EIGHT],
        ["array", [[["a"], ["|O"], [0], 8], [1], [8], True], EIGHT],
        ["array", ["<i8", [2], [8], True], EIGHT],
        ["array", ["|u1", [8], [0], True], EIGHT],
        ["view", ["<i8", [2], [8], True], [2], 0],
        ["view", ["<i8", [2], [-8], True], [2], 0],
        ["view", ["<i8", [1], [8], True], [2], -8],
        ["view", ["<i8", [10**9], [0], True], [2], 0],
        ["Generator", TWISTER],
        ["Generator", {"bit_generator": "seed"}],
    ],
)
def test_a_forged_array_holds_no_address_and_stays_within_its_memory(np, definition):
    message = {"op": "return", "args": [[2]], "define": [OWNER]}
    assert pair()[0].read(pack(message))[1][0].tolist() == [0]
    message["define"].append(["numpy", 4, *definition])
    with pytest.raises(BrokeOff):
        pair()[0].read(pack(message))


def test_a_table_keeps_its_values_types_and_labels(pd):
    days = pd.date_range("2020-01-01", periods=3)
    frame = pd.DataFrame(
        {
            "number": [1.5, None, 2],
            "text": ["a", None, "a"],
            "mixed": [(1, 2), datetime.date(2020, 1, 1), [{"x": {1}}]],
            "count": pd.array([1, None, 3], dtype="Int64"),
            "band": pd.cut([1, 5, 9], 2),
            "day": days,
            "zoned": days.tz_localize("UTC"),
            "month": days.to_period("M"),
        }
    )
    frames = [frame, frame.set_index(["text", "day"]), frame[[]], frame[:0], frame.describe()]
    for ours, theirs in zip(frames, carried(frames)[2], strict=True):
        pd.testing.assert_frame_equal(theirs, ours)
    series = pd.Series([1, 2, 3], days, name=("a", 1))
    pd.testing.assert_series_equal(carried(series)[2], series)
    assert carried([days[0], pd.NA, pd.Timedelta(1)])[2] == [days[0], pd.NA, pd.Timedelta(1)]


def test_a_change_to_a_table_shows_or_is_refused(pd):
    ours = pd.DataFrame({"a": [1], "b": [2]})
    near, far, theirs = carried(ours)
    far.act = lambda: (theirs.pop("b"), theirs)[1]
    assert near.request("clean") is ours and ours.to_dict("list") == {"a": [1]}
    far.act = lambda: theirs.insert(0, "b", [object()])
    with pytest.raises(BrokeOff):
        near.request("add")
