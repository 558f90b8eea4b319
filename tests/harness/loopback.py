"""Two peers in one process, for the tests of the codec."""

from grader.wire.peer import Peer


class BrokeOff(Exception):
    pass


class Loopback(Peer):
    def exchange(self, frame):
        return self.other.answer(*self.other.read(frame))

    def perform(self, op, arguments):
        return self.act(*arguments)

    def break_off(self, error):
        raise BrokeOff from error

    def encode_own(self, encoder, value):
        return None

    def decode_own(self, tag, parts):
        raise ValueError(tag)

    define_own = decode_own

    def add_extras(self, message, encoder):
        pass

    def receive_extras(self, message):
        pass


def pair():
    near, far = Loopback(1), Loopback(2)
    near.other, far.other = far, near
    return near, far


def carried(value):
    near, far = pair()
    arrived = []
    far.act = arrived.append
    near.request("take", value)
    return near, far, arrived[0]
