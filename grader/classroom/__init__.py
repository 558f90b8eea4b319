"""Grades a whole class, from the LMS's download to the gradebook. Runs in the grader.

Start reading at `batch.py`, which calls the rest in this order:

- `downloads/` finds each student's work, by the names that `lms/` describes.
- `sheets/` reads the roster and the other CSV files. `enrolment.py` joins the roster to the
  download, and `adjustments.py` applies extensions, adjustments and late penalties.
- `jobs/` grades the submissions in parallel, in processes of its own.
- `rows.py` sums each student up for `class_results.py`, from which `gradebook.py` and
  `dashboard.py` write their files.
- `mark_sheets.py` and `regrading.py` add to the marks by hand. `publishing.py` takes marks into
  the reports and, through `marked_rows.py`, the rows. It also runs after marking, without `batch`.

`export.py` takes the grades back to the LMS. `gradescope.py` grades one upload on Gradescope.
"""
