"""Render `index.html`, the dashboard that shows staff the whole class on one page."""

from pathlib import Path
from urllib.parse import quote

from grader.classroom import statistics
from grader.classroom.class_results import ClassResults, StudentRow, class_results_path, load_class
from grader.classroom.report_links import distinct_names
from grader.files.storage import write_file
from grader.reports.rendering import render


def dashboard(results: ClassResults, out: Path) -> str:
    """The page for the class folder `out`."""
    return render(
        "dashboard.html",
        results=results,
        statuses=statistics.status_counts(results),
        tested=len(statistics.tested(results)),
        headline=statistics.headline(results),
        warnings=statistics.warnings(results),
        histogram=statistics.histogram(results),
        pass_rates=statistics.pass_rates(results),
        suspects=statistics.suspect_tests(results),
        findings=statistics.commonest_findings(results),
        same_failures=statistics.same_failures(results),
        by_id={row.student: row for row in results.students},
        names=distinct_names({row.student: row.person for row in results.students}),
        sections=sorted({row.person.section for row in results.students} - {""}),
        has_gaps=(out / "gaps.html").is_file(),
        has_similarity=(out / "similarity.html").is_file(),
        folder_url=_folder_url,
    )


def refresh_dashboard(out: Path | str) -> bool:
    """Write `index.html` again, so that it links to `similarity.html` and `gaps.html`.

    Returns False, and does nothing, if `out` holds no graded class.
    """
    out = Path(out)
    if not class_results_path(out).is_file():
        return False
    write_file(out / "index.html", dashboard(load_class(out), out))
    return True


def _folder_url(student: StudentRow) -> str:
    return f"students/{quote(student.folder, safe='')}"
