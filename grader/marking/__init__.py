"""`grader mark`: the local web page on which a class is marked by hand. Runs in the grader.

Start reading at `server.py`, and then `routes.py`, which lists all that the page can ask for:

- `guards` refuses every request that is not the marker's own.
- `open_class` holds the class and its marks, and `publisher` keeps the reports up to date.
- `edits` lists what a marker can do, and `editor` turns that into changes of the marks.
- `pages` renders `templates/`, with `annotated_source`, `history` and `groups`.

The server renders everything. The scripts in `static/`, from `main.js` on, only send edits and put
the new page in place of the old. Only this package imports Flask and waitress.
"""
