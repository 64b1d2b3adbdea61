# Include this in .gitlab-ci.yml, or copy it there. It reads these variables:
#   EVENTPACT_RELEASE  The URL that holds the archives of a release.
#   EVENTPACT_SHA256   Optional: the checksum that the archive must have. By default, the one that the release gives.
#   EVENTPACT_PROJECT  Optional: the project's folder.
contracts:
  # Any image with glibc, git and curl will do.
  image: buildpack-deps:bookworm-scm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  # For rehearsals. Use the version and the extensions of your real database.
  services: ["postgres:17"]
  variables:
    POSTGRES_HOST_AUTH_METHOD: trust
    EVENTPACT_SCRATCH_URL: postgres://postgres@postgres:5432
    GIT_DEPTH: "0"
  script:
    - name=eventpact-$(uname -m)-unknown-linux-gnu tools=$(mktemp -d)
    - url=${EVENTPACT_RELEASE:?set it to the URL of a release of eventpact}
    - download() { curl --fail --silent --show-error --location --globoff --retry 3 --url "${url%/}/$1"; }
    - download "$name.tar.gz" > "$tools/archive"
    - expected=${EVENTPACT_SHA256:-$(download "$name.tar.gz.sha256")}
    - echo "${expected%% *}  $tools/archive" | sha256sum --check --strict
    - tar -xzf "$tools/archive" -C "$tools"
    - eventpact() { "$tools/$name/eventpact" "$@" ${EVENTPACT_PROJECT:+"-C=$EVENTPACT_PROJECT"}; }
    - git fetch origin "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/remotes/target"
    - eventpact check --against refs/remotes/target --format junit > contracts.xml || true
    - eventpact check --against refs/remotes/target
    # Private repositories under `imports` or `consumers` need git credentials here.
    - eventpact sync --check
  artifacts:
    when: always
    reports:
      junit: contracts.xml
