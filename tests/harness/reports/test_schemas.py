import json

import pytest
import tomli
from courses import ROOT, run_grader
from jsonschema import Draft202012Validator
from reports.handmade import TYPICAL, UNGRADED

from grader.results import dump_results
from grader.schemas import json_schema

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("document", ["rubric", "results"])
def test_the_command_prints_a_valid_schema(document):
    schema = json.loads(run_grader("schema", document).stdout)
    Draft202012Validator.check_schema(schema)
    assert schema == json_schema(document)


def test_results_fit_their_schema_and_an_unknown_status_does_not():
    validator = Draft202012Validator(json_schema("results"))
    for results in (TYPICAL, UNGRADED):
        data = json.loads(dump_results(results))
        validator.validate(data)
        assert not validator.is_valid({**data, "status": "fine"})


@pytest.mark.parametrize(
    "slip",
    [{"titel": "x"}, {"limits": {"seconds": 0}}, {"structure": {"rules": {"extra-feild": {}}}}],
)
def test_the_shipped_rubric_fits_its_schema_until_it_has_a_slip(slip):
    validator = Draft202012Validator(json_schema("rubric"))
    rubric = tomli.loads((ROOT / "rubric.toml").read_text(encoding="utf-8"))
    validator.validate(rubric)
    rubric["assignments"]["cribbage"].update(slip)
    assert not validator.is_valid(rubric)


def test_an_editor_is_told_what_a_key_means():
    suite = json_schema("rubric")["$defs"]["Suite"]
    assert "runs again" in suite["properties"]["judges"]["description"]
