"""The staff report and the feedback page, which grading writes beside `results.json`."""

from pathlib import Path

from grader.files.storage import write_files
from grader.reports.causes import find_causes, findings_come_first, second_tries
from grader.reports.class_links import ClassLinks
from grader.reports.differences import difference
from grader.reports.listings import Listings
from grader.reports.privacy import for_student
from grader.reports.rendering import render
from grader.reports.score_breakdown import CATEGORIES, add_up
from grader.reports.wording import OUTCOMES, isolation_warning, sandbox_warning
from grader.results import Results, dump_results


def write_reports(
    results: Results, out: Path | str, *, reveal: bool = False, links: ClassLinks | None = None
) -> None:
    """Write `results.json`, `report.html` and `feedback.html` into `out`: all three, or none.

    Only `feedback.html` is for the student. With `reveal`, it shows the hidden tests too.
    `links` is for a report in a class folder.
    """
    write_files(
        {
            Path(out, "results.json"): dump_results(results),
            Path(out, "report.html"): report_page(results, links),
            Path(out, "feedback.html"): feedback_page(results, reveal=reveal),
        }
    )


def report_page(results: Results, links: ClassLinks | None = None) -> str:
    """Render the page for staff, which shows the hidden tests too."""
    return _page("report.html", results, links)


def feedback_page(results: Results, *, reveal: bool = False) -> str:
    """Render the page that is safe to hand back."""
    return _page("feedback.html", for_student(results, reveal=reveal))


def _page(template_name: str, results: Results, links: ClassLinks | None = None) -> str:
    causes = find_causes(results)
    shared = [suite.name for suite in results.suites if suite.can_be_forged]
    return render(
        template_name,
        results=results,
        links=links,
        breakdown=add_up(results),
        causes=causes,
        findings_first=findings_come_first(results, causes),
        second_tries=second_tries(results),
        listings=Listings(results, causes),
        sandbox_warning=sandbox_warning(results),
        isolation_warning=isolation_warning(shared),
        difference=difference,
        outcomes=OUTCOMES,
        categories=CATEGORIES,
    )
