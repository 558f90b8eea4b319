"""Properties of the codec, between two peers in one process."""

import copy
import datetime
import json
from collections import Counter, OrderedDict, defaultdict, deque
from pathlib import PurePosixPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import BrokeOff, carried, pair

from grader.wire.frames import WireError, pack

pytestmark = pytest.mark.quick


def outline(value, seen):
    """Value, exact type and sharing, as something that `==` can compare."""
    kind = type(value)
    if kind in (set, frozenset):
        return kind, value
    if isinstance(value, list | dict | deque | tuple | bytearray):
        if id(value) in seen and value != ():
            return "again", seen[id(value)]
        seen[id(value)] = len(seen)
        parts = [x for item in value.items() for x in item] if isinstance(value, dict) else value
        return kind, getattr(value, "maxlen", None), [outline(part, seen) for part in parts]
    return kind, repr(value)


zones = st.none() | st.builds(datetime.timezone, st.just(datetime.timedelta(hours=-3)), st.text())
keys = st.recursive(
    st.one_of(
        st.none(),
        st.booleans(),
        st.integers(),
        st.integers(-(2**70), 2**70),
        st.text(st.characters(), max_size=5),
        st.binary(max_size=5),
        st.fractions(),
        st.decimals(allow_nan=False),
        st.dates(),
        st.timedeltas(),
        st.builds(range, st.integers(), st.integers()),
        st.builds(PurePosixPath, st.text("ab/.", max_size=5)),
    ),
    lambda inner: st.lists(inner, max_size=3).map(tuple) | st.frozensets(inner, max_size=3),
    max_leaves=4,
)
values = st.recursive(
    keys
    | st.floats()
    | st.complex_numbers()
    | st.datetimes(timezones=zones)
    | st.times(timezones=zones)
    | st.sets(keys, max_size=3)
    | st.binary(max_size=5).map(bytearray)
    | st.lists(st.integers() | st.floats(), min_size=17, max_size=20),
    lambda inner: st.one_of(
        st.lists(inner, max_size=4),
        st.lists(inner, max_size=4).map(tuple),
        inner.map(lambda each: [each, (each,)]),
        st.builds(deque, st.lists(inner, max_size=3), st.none() | st.integers(0, 4)),
        st.builds(
            lambda kind, items: kind(items),
            st.sampled_from([dict, OrderedDict, Counter, lambda items: defaultdict(list, items)]),
            st.dictionaries(keys, inner, max_size=3),
        ),
    ),
    max_leaves=10,
)


@settings(max_examples=150)
@given(values)
def test_a_round_trip_keeps_value_type_and_sharing(value):
    whole = [value]
    whole.append(whole)
    near, far, arrived = carried(whole)
    assert outline(arrived, {}) == outline(whole, {})
    far.act = lambda: copy.copy(arrived)
    assert near.request("give")[1] is whole


def change(container, choice, number, item):
    """Make one of four kinds of change, chosen by `choice`, to any kind of container."""
    size = len(container)
    if isinstance(container, dict):
        key = list(container)[number % size] if size else None
        if choice == 0 or not size:
            container[number] = item
        elif choice == 1:
            del container[key]
        elif choice == 2:
            container[key] = container.pop(key)
        else:
            container[key] = item
    elif isinstance(container, set):
        container.symmetric_difference_update(range(number, number + choice + 1))
    elif choice == 0 or not size:
        container.insert(number, number if isinstance(container, bytearray) else item)
    elif choice == 1:
        del container[number % size]
    elif choice == 2:
        container.reverse()
    else:
        container[number % size] = 1 if isinstance(container, bytearray) else item


def containers(root):
    """Every mutable container that can be reached from `root`, each once."""
    found = [root]
    seen = {id(root)}
    for container in found:
        parts = container.values() if isinstance(container, dict) else container
        for part in parts:
            if isinstance(part, list | dict | set | deque | bytearray) and id(part) not in seen:
                seen.add(id(part))
                found.append(part)
    return found


steps = st.tuples(
    st.integers(0, 20), st.integers(0, 3), st.integers(0, 120), st.sampled_from(range(7))
)


@settings(max_examples=150)
@given(st.lists(st.tuples(st.booleans(), st.lists(steps, max_size=4)), max_size=12))
def test_any_changes_to_synchronised_containers_leave_both_sides_equal(turns):
    ours = [list(range(100)), dict.fromkeys(range(60), 1), OrderedDict(a=1, b=1), {1}, deque([1])]
    ours.append(bytearray(b"ab"))
    near, far, theirs = carried(ours)

    def play(root, moves):
        for which, choice, number, item in moves:
            known = containers(root)
            items = [1, 1.0, True, [], {}, "x", known[number % len(known)]]
            change(known[which % len(known)], choice, number, items[item])

    for here, moves in turns:
        if here:
            play(ours, moves)
        far.act = lambda here=here, moves=moves: None if here else play(theirs, moves)
        near.request("turn")
        assert outline(theirs, {}) == outline(ours, {})


@settings(max_examples=25)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 299), st.integers(0, 3)), max_size=12))
def test_a_change_to_one_of_many_containers_shows_and_so_does_undoing_it(turns):
    ours = [kind for n in range(100) for kind in ([n, 1], {"a": n, "b": 1}, {n})]
    near, far, theirs = carried(ours)

    def play(here, move):
        if here:
            move(ours)
        far.act = lambda: None if here else move(theirs)
        near.request("turn")
        assert outline(theirs, {}) == outline(ours, {})

    def put_back(container, contents):
        container.clear()
        (container.extend if type(container) is list else container.update)(contents)

    for here, which, choice in turns:
        before = ours[which].copy()
        play(here, lambda root, which=which, choice=choice: change(root[which], choice, 0, 7))
        play(not here, lambda root, which=which, before=before: put_back(root[which], before))


def test_what_one_side_has_dropped_is_no_longer_compared():
    near, far = pair()
    far.act = lambda n: [n]
    kept = [near.request("give", n) for n in range(2000)]
    assert kept == [[n] for n in range(2000)]
    assert len(near.table.synced) < 20
    assert len(far.table.synced) < 20


def test_an_append_to_a_long_list_sends_only_itself():
    ours = list(range(10_000))
    near, far = pair()
    far.act = len
    for _ in range(50):
        assert near.request("measure", ours) == len(ours)
        ours.append(-1)
    assert len(near.write("measure", [ours])) < 100


def test_a_chain_deeper_than_any_stack_arrives_whole():
    chain = []
    for _ in range(20_000):
        chain = [chain]
    _, _, arrived = carried(chain)
    depth = 0
    while arrived:
        arrived, depth = arrived[0], depth + 1
    assert depth == 20_000


words = st.sampled_from(
    "list dict set tuple frozenset object class record type view slice constant splice update "
    "error int date datetime fraction decimal path pattern range bytes str ValueError deque "
    "UserDict OSError equals hash builtins os eval".split()
)
nonsense = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 8) | st.floats() | words,
    lambda inner: (
        st.lists(inner, max_size=5)
        | st.builds(lambda tag, rest: [tag, *rest], words, st.lists(inner, max_size=3))
        | st.fixed_dictionaries(
            dict.fromkeys(("name", "qualname", "module"), words)
            | {"bases": st.lists(inner, max_size=2), "operations": st.lists(words, max_size=2)}
        )
    ),
    max_leaves=8,
)
entries = st.lists(
    st.builds(
        lambda *head: [*head[:2], *head[2]],
        words,
        st.integers(0, 8),
        st.lists(nonsense, max_size=3),
    ),
    max_size=3,
)


@settings(max_examples=250)
@given(entries, entries, st.lists(nonsense, max_size=2), st.lists(nonsense, max_size=1))
def test_any_reply_is_read_or_ends_the_conversation(define, changes, args, release):
    near, far, _ = carried([[1], {2: 3}])
    far.act = lambda *_: 0
    message = {"op": "return", "args": args, "define": define, "changes": changes}
    try:
        _, read = near.read(pack(message | {"release": release}))
    except BrokeOff:
        return
    assert len(read) == 1 and read[0] is not eval


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"\xff",
        b'{"op": 1, "args": []}',
        b'{"op": "return", "args": []}',
        b'{"op": "raise", "args": [1]}',
        b'{"op": "return", "args": [[99]]}',
        b'{"op": "return", "args": [["type", "eval"]]}',
        b'{"op": "return", "args": [["fraction", "1", "0"]]}',
        b'{"op": "return", "args": [' + b"[" * 100_000 + b"]}",
        b'{"op": "return", "args": [[1]], "define": [["list", 1]]}',
        b'{"op": "return", "args": [[2]], "define": [["object", 2, ["type", "object"]]]}',
    ],
    ids=range(12),
)
def test_a_malformed_frame_ends_the_conversation(body):
    with pytest.raises(BrokeOff):
        pair()[0].read(len(body).to_bytes(4, "big") + body)


@pytest.mark.parametrize(
    "message",
    [
        {"args": [["int", "f" * 2_000_000]]},
        {
            "args": [0],
            "define": [["tuple", n + 2, [[n]] if n else []] for n in range(0, 30_000, 2)],
        },
    ],
    ids=["long integer", "deep tuple"],
)
def test_a_value_past_a_bound_is_refused(message):
    body = json.dumps({"op": "return"} | message).encode()
    with pytest.raises(BrokeOff) as caught:
        pair()[0].read(len(body).to_bytes(4, "big") + body)
    assert isinstance(caught.value.__cause__, WireError)
