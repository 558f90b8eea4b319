# For the course's private repository. Save as .gitlab-ci.yml.
# Its logs and artifacts show hidden tests, so no student may be able to read it.
#
# Set the variable GRADER_URL to where pip gets the grader: a wheel's URL, or git+https://...
# To grade, run a pipeline with SUBMISSION_URL set to an address that git can clone.
variables:
  ASSIGNMENT: cribbage

default:
  image: python:3.12
  before_script:
    - pip install --quiet "${GRADER_URL:?Set the variable GRADER_URL}"

package:
  rules:
    - if: $SUBMISSION_URL == null
  script:
    - grader validate --assignment "$ASSIGNMENT"
    - grader package --assignment "$ASSIGNMENT" --for student --out out/kit.zip
    - grader package --assignment "$ASSIGNMENT" --for gradescope --out out/autograder.zip
  artifacts:
    paths: [out]

grade:
  rules:
    - if: $SUBMISSION_URL
  script:
    - git clone --quiet --depth 1 -- "$SUBMISSION_URL" submission
    # Git keeps the address, which may hold a token.
    - rm -rf submission/.git
    - grader grade submission --assignment "$ASSIGNMENT" --require-sandbox --out out --junit out/junit.xml
  artifacts:
    when: always
    paths: [out]
    reports:
      junit: out/junit.xml
