import pytest
from support.models import colour_model

from pomoscope.errors import PomoscopeError
from pomoscope.jobs.demo import demo
from pomoscope.results.reading import read_results


def test_the_demo_ends_in_a_survey_and_says_that_it_is_rendered(tmp_path):
    model = colour_model(tmp_path / "model", examiner=True)
    report = demo(tmp_path / "demo", model=model)
    results = list(read_results(report.detection.out))
    assert len(results) == 24
    assert len({result.taken_at[:10] for result in results}) == 3
    assert len({(result.lat, result.lon) for result in results}) == 8
    assert {row.block for row in report.survey.summary} == {"north", "south"}
    for page in (report.detection.report, report.survey.report):
        assert "rendered, not photographed" in page.read_text("utf-8")
    with pytest.raises(PomoscopeError, match="holds other files"):
        demo(model, model=model)
