# For the course's private repository. Save as .github/workflows/course.yml.
# Its logs and artifacts show hidden tests, so no student may be able to read it.
#
# Set the variable GRADER_URL to where pip gets the grader: a wheel's URL, or git+https://...
# To grade, also set the secret SUBMISSIONS_TOKEN to a token that reads the students' repositories.
name: Course

on:
  push:
  workflow_dispatch:
    inputs:
      repository:
        description: The student's repository, as OWNER/NAME
        required: true

permissions:
  contents: read

env:
  ASSIGNMENT: cribbage
  GRADER_URL: ${{ vars.GRADER_URL }}

jobs:
  package:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install the grader
        run: pip install --quiet "${GRADER_URL:?Set the variable GRADER_URL}"
      - name: Validate the assignment
        run: grader validate --assignment "$ASSIGNMENT"
      - name: Package it
        run: |
          grader package --assignment "$ASSIGNMENT" --for student --out out/kit.zip
          grader package --assignment "$ASSIGNMENT" --for gradescope --out out/autograder.zip
      - uses: actions/upload-artifact@v7
        with:
          name: packages
          path: out/*.zip

  grade:
    if: github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          path: course
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          repository: ${{ inputs.repository }}
          token: ${{ secrets.SUBMISSIONS_TOKEN }}
          path: submission
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install the grader
        run: pip install --quiet "${GRADER_URL:?Set the variable GRADER_URL}"
      - name: Grade the submission
        run: >-
          grader grade submission --rubric course --assignment "$ASSIGNMENT"
          --require-sandbox --out out --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: reports
          path: out
