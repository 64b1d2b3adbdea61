name: eventpact
description: Installs a released eventpact, checks the contracts, and annotates the pull request with the findings.

inputs:
  release:
    description: The URL or folder that holds the archives. By default, this version's release in the action's own repository.
  sha256:
    description: The checksum that the archive must have. By default, the one that the release gives.
  project:
    description: The project's folder. By default, the workspace if it has an eventpact.yaml, or else `contracts`.
  against:
    description: The git revision or folder to compare with. If it is empty, the check compares with the committed lock.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  check:
    description: With `false`, the action only puts eventpact on the PATH.
    default: "true"

runs:
  using: composite
  # Inputs reach the scripts as variables, so that no value can become a command.
  steps:
    - name: Install eventpact
      shell: bash
      env:
        RELEASE: ${{ inputs.release }}
        SHA256: ${{ inputs.sha256 }}
        REPOSITORY: ${{ github.action_repository }}
      run: |
        if [ -z "$RELEASE" ]; then
          if [ -z "$REPOSITORY" ]; then
            echo "::error::Set the input 'release': an action that is used from a folder has no repository to download from."
            exit 2
          fi
          RELEASE=$("$GITHUB_ACTION_PATH/packaging/release-of" "$GITHUB_SERVER_URL/$REPOSITORY")
        fi
        "$GITHUB_ACTION_PATH/packaging/install" "$RELEASE" "$RUNNER_TEMP/eventpact" "$SHA256"
        echo "$RUNNER_TEMP/eventpact" >> "$GITHUB_PATH"

    - name: Check the contracts
      shell: bash
      env:
        CHECK: ${{ inputs.check }}
        PROJECT: ${{ inputs.project }}
        AGAINST: ${{ inputs.against }}
      run: |
        [ "$CHECK" != false ] || exit 0
        eventpact check --format github ${PROJECT:+"-C=$PROJECT"} ${AGAINST:+"--against=$AGAINST"}
