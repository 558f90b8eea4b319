# For a student's repository, which holds the unpacked kit. Save as .gitlab-ci.yml.
check:
  image: python:3.12
  timeout: 15 minutes
  before_script:
    - pip install --quiet -r .grader/requirements.txt
  script:
    - grader check --junit junit.xml --html feedback.html
  artifacts:
    when: always
    paths: [feedback.html]
    reports:
      junit: junit.xml
