# Add to .gitlab-ci.yml, and set the variables EVENTPACT_GIT and EVENTPACT_REV.
contracts:
  image: rust:1
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  # For rehearsals. Use the version and the extensions of your real database.
  services: ["postgres:17"]
  variables:
    POSTGRES_HOST_AUTH_METHOD: trust
    EVENTPACT_SCRATCH_URL: postgres://postgres@postgres:5432
    GIT_DEPTH: "0"
  cache:
    key: eventpact-$EVENTPACT_REV
    paths: [.eventpact]
    when: always
  script:
    - cargo install --locked --root .eventpact --git "$EVENTPACT_GIT" --rev "$EVENTPACT_REV" eventpact
    - git fetch origin "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/remotes/target"
    - .eventpact/bin/eventpact check --against refs/remotes/target --format junit > contracts.xml || true
    - .eventpact/bin/eventpact check --against refs/remotes/target
    # Private repositories under `imports` or `consumers` need git credentials here.
    - .eventpact/bin/eventpact sync --check
  artifacts:
    when: always
    reports:
      junit: contracts.xml
