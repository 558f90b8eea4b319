"""A whole class: from the LMS download to the gradebook."""
