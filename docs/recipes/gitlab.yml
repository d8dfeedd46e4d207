# Add to .gitlab-ci.yml, with plan-roots and gitlab-note in ci/, both executable. Name your root modules, and set the
# CI/CD variables TFNORM_IMAGE and NOTE_TOKEN. The jobs run in the stage `test`.

# An older job must not finish last and put its note over a newer one.
workflow:
  auto_cancel:
    on_new_commit: interruptible

tfnorm-format:
  image: $TFNORM_IMAGE
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - tfnorm --check --output-format gitlab > code-quality.json
  artifacts:
    when: always
    reports:
      codequality: code-quality.json

tfnorm-plan:
  image: $TFNORM_IMAGE
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  script:
    # Only a merged results pipeline names the commit that it merged into.
    - git fetch origin "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_TARGET_BRANCH_NAME}"
    - ci/plan-roots FETCH_HEAD .tfnorm-review live/dev live/prod
    - >-
      tfnorm plan .tfnorm-review/plans --baseline .tfnorm-review/baseline
      --fail-on delete,replace,access --output-format markdown > .tfnorm-review/report.md
  # This runs after a failed gate too, and a refused note does not fail the job.
  after_script:
    - rm -rf .tfnorm-review/plans .tfnorm-review/baseline
    - test "$CI_JOB_STATUS" = canceled || ci/gitlab-note .tfnorm-review/report.md
  artifacts:
    when: always
    paths: [.tfnorm-review/report.md]
