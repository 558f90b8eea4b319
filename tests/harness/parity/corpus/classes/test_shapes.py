import dataclasses
import datetime
import inspect
import pickle
import threading
import types
import typing
from abc import ABC
from collections.abc import Hashable, Iterable, Sized
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from unittest import mock

import pytest
import shapes
from shapes import Bag, Circle, Colour, Level, Money, NegativeSize, Point, Shape, ShapeError

ORIGIN = Point(0, 0)
SHARED = Circle(1)
LABELS = {Colour.RED: "red", Colour.GREEN: "green"}


class Square(Shape):
    sides = 4

    def __init__(self, side):
        super().__init__("square")
        self.side = side

    def area(self):
        return self.side**2

    @property
    def perimeter(self):
        return self.sides * self.side

    def __str__(self):
        return "a " + super().__str__()


def test_named_tuples():
    assert shapes.Pair(1, 2) == (1, 2) and shapes.Pair(1, 2)._replace(left=0).left == 0
    width, height = size = shapes.Size(3)
    assert (width, height, size.area(), size._asdict()) == (3, 1, 3, {"width": 3, "height": 1})
    assert repr(size) == "Size(width=3, height=1)" and {size: 1}[3, 1] == 1


@pytest.mark.parametrize("colour", Colour)
def test_enum(colour):
    assert Colour[colour.name] is colour is Colour(colour.value)
    assert isinstance(colour, Enum) and colour in Colour and LABELS[colour] == colour.name.lower()


def test_enum_class():
    assert issubclass(Colour, Enum) and len(Colour) == 2 and list(Colour.__members__) == ["RED", "GREEN"]
    with pytest.raises(ValueError):
        Colour(9)


def test_mixed_enums():
    assert Level.HIGH == 2 and Level.LOW < Level.HIGH and Level.LOW.label == "low"
    assert shapes.Mode.FAST == "fast" and {Level.LOW: 1}[1] == 1
    assert shapes.Right.READ in shapes.Right.READ | shapes.Right.WRITE


def test_dataclass():
    assert Point(0) == ORIGIN and Point(0) is not ORIGIN and Point(1) != ORIGIN
    assert sorted([Point(2), Point(1, 5)]) == [Point(1, 5), Point(2)]
    assert len({Point(1), Point(1)}) == 1 and Point(1) != (1, 0) and Point(1) != None


def test_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        ORIGIN.x = 1


def test_dataclass_functions():
    assert dataclasses.is_dataclass(Point) and dataclasses.is_dataclass(ORIGIN)
    assert [each.name for each in dataclasses.fields(Point)] == ["x", "y"]
    assert dataclasses.asdict(shapes.Path([ORIGIN])) == {"points": [{"x": 0, "y": 0}]}
    assert dataclasses.replace(ORIGIN, y=2) == Point(0, 2)


def test_unhashable():
    assert not isinstance(shapes.Path(), Hashable)
    with pytest.raises(TypeError):
        hash(shapes.Path())


def test_arithmetic():
    assert Money(1) + Money(2) == Money(3) and -Money(1) * 2 == Money(-2)
    assert sum([Money(1), Money(2)]) == 3
    with pytest.raises(TypeError):
        Money(1) * 1.5


def test_equality_with_other_types():
    assert Money(1) != "1" and not (Money(1) == [1])


def test_order_truth_and_format():
    assert max(Money(1), Money(5)) >= Money(5) and not Money(0)
    assert (f"{Money(150):.2f}", repr([Money(1)])) == ("1.50", "[Money(1)]")


def test_slots():
    with pytest.raises(AttributeError):
        Money(1).dollars = 2


def test_abstract():
    assert issubclass(Shape, ABC) and inspect.isabstract(Shape) and Shape.__abstractmethods__ == {"area"}
    with pytest.raises(TypeError):
        Shape("blob")


def test_inheritance():
    circle = Circle.unit()
    assert type(circle) is Circle is circle.__class__ and isinstance(circle, Shape)
    assert Circle.__bases__ == (Shape,) and not isinstance(3, Shape) and "area" in vars(Circle)
    assert Shape.describe(circle) == "circle of area 3.1" and circle.pi() == Circle.pi()


def test_properties():
    assert isinstance(Circle.diameter, property)
    SHARED.radius = 4
    assert SHARED.diameter == 8
    with pytest.raises(AttributeError):
        SHARED.diameter = 1


def test_an_object_from_collection_is_as_new():
    assert SHARED.radius == 1 and Shape.made == 1


def test_own_subclass():
    square = Square(2)
    assert square.describe() == "square of area 4.0" and square.perimeter == 8
    assert str(square) == "a square" and isinstance(square, Shape) and type(square) is Square
    assert shapes.total_area([square, Square(1)]) == 5


def test_own_subclass_inside_a_test():
    class Ring(Circle):
        def area(self):
            return super().area() / 2

    class Blob(Shape):
        pass

    assert Ring.unit().describe() == "circle of area 1.6"
    with pytest.raises(TypeError):
        Blob("blob")


def test_duck():
    class Flat:
        def area(self):
            return 7

    assert shapes.total_area([Flat(), Flat()]) == 14


def test_custom_exception():
    with pytest.raises(NegativeSize, match="-1 is negative") as caught:
        Circle(-1)
    assert caught.value.size == -1 and caught.value.args == ("-1 is negative",)
    assert issubclass(NegativeSize, ValueError) and isinstance(caught.value, ShapeError)


def test_cause():
    try:
        shapes.parse("x")
    except ShapeError as error:
        assert type(error.__cause__) is ValueError
    else:
        pytest.fail("nothing was raised")


def test_raising_it_in_the_test():
    with pytest.raises(ValueError):
        raise NegativeSize(-2)


def test_container_protocol():
    bag = Bag[int](1, 2, 3)
    bag[0] = 9
    assert (list(bag), bag[1:], bag[-1], list(reversed(bag))) == ([9, 2, 3], [2, 3], 3, [3, 2, 9])
    assert 9 in bag and 1 not in bag and bag(scale=2) == [18, 4, 6] and not Bag()
    assert isinstance(bag, Sized) and not isinstance(bag, Iterable) and bag._Bag__items == [9, 2, 3]


def test_identity_of_what_the_test_stores():
    token, text = object(), " ".join(["two", "words"])
    bag = Bag(token, text, len)
    assert bag[0] is token and bag[1] is text and bag[2] is len


def test_pickle():
    assert pickle.loads(pickle.dumps([Point(1, 2)])) == [Point(1, 2)]


def test_match():
    match Point(1, 2):
        case Point(x, y=2):
            assert x == 1
        case _:
            pytest.fail("no match")


def test_ancestors():
    assert ShapeError.__bases__ == (Exception,) and Point.__bases__ == (object,)
    assert Circle.__mro__ == (Circle, Shape, ABC, object)


def test_what_a_class_overrides():
    assert Shape.__str__ is not object.__str__ and Circle.__repr__ is object.__repr__


def test_signatures_and_annotations():
    assert list(inspect.signature(Circle).parameters) == ["radius"]
    assert typing.get_type_hints(shapes.successors) == {"return": list[int] | None}


def test_a_node_of_the_test_with_a_private_link():
    class Node:
        def __init__(self, value, link=None):
            self.value, self._next = value, link

    values = shapes.successors(Node(1, Node(2)))
    assert type(values) == types.GeneratorType and list(values) == [2]


def test_a_mock_poses_as_its_spec():
    fake = mock.Mock(spec=Circle)
    assert isinstance(fake, Shape) and shapes.is_round(fake) and not shapes.is_round(mock.Mock())


def test_keys_that_are_objects():
    names = shapes.names()
    assert names == LABELS and list(names) == list(Colour)


def test_a_dataclass_of_the_test():
    @dataclasses.dataclass
    class Spot:
        x: int

    assert shapes.moved(Spot(1)) == Spot(2)


def test_the_older_temporary_folder(tmpdir):
    shapes.save(tmpdir / "file")
    assert (tmpdir / "file").read() == "saved"


def test_a_date():
    assert datetime.date(2020, 1, 1) < shapes.made_on() == datetime.date(2020, 1, 2)


def test_repr_evaluates():
    assert eval(repr(Point(1, -2))) == Point(1, -2)


def test_hundreds_of_threads_some_of_which_outlive_the_test():
    def measure():
        gate.wait()
        Circle(1).area()

    gate = threading.Event()
    for _ in range(200):
        threading.Thread(target=measure, daemon=True).start()
    gate.set()


def test_calls_from_threads_overlap():
    tally = shapes.Tally()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(tally.add, range(12)))
    assert tally.count == 12


def test_after_the_threads():
    assert all(Circle(radius).diameter == 2 * radius for radius in range(20))
