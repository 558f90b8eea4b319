import unittest

from gradescope_utils.autograder_utils.decorators import visibility, weight
from gradescope_utils.autograder_utils.files import check_submitted_files
from temperature import to_celsius


class TestTemperature(unittest.TestCase):
    @weight(0.5)
    def test_the_file_is_there(self):
        self.assertEqual(check_submitted_files(["temperature.py"]), [])

    @weight(2)
    def test_water_freezes(self):
        self.assertEqual(to_celsius(32), 0)

    @weight(7.5)
    @visibility("after_published")
    def test_the_scales_meet(self):
        self.assertEqual(to_celsius(-40), -40)
