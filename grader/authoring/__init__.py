"""For instructors: start an assignment, derive its template, and put its tests to the proof."""
