# For a student's repository, which holds the unpacked kit. Save as .github/workflows/check.yml.
name: Check

on: [push, workflow_dispatch]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install the grader
        run: pip install --quiet -r .grader/requirements.txt
      - name: Check the work
        run: grader check --github --html feedback.html
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: feedback
          path: feedback.html
