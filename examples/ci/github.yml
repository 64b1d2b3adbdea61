# Copy to .github/workflows/contracts.yml, and set the variables EVENTPACT_REPOSITORY (owner/name) and EVENTPACT_TAG.
name: Contracts

on:
  pull_request:
  merge_group:

permissions:
  contents: read
  pull-requests: write

jobs:
  check:
    runs-on: ubuntu-latest
    # For rehearsals. Use the version and the extensions of your real database.
    services:
      postgres:
        image: postgres:17
        env:
          POSTGRES_HOST_AUTH_METHOD: trust
        ports: ["5432:5432"]
        options: --health-cmd "pg_isready -h 127.0.0.1" --health-interval 2s --health-retries 30
    env:
      EVENTPACT_SCRATCH_URL: postgres://postgres@127.0.0.1:5432
      BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0

      # `uses` takes no variable. If you write the repository and the tag there, the next step alone is enough, with no input.
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.EVENTPACT_REPOSITORY }}
          ref: ${{ vars.EVENTPACT_TAG }}
          path: .eventpact
          persist-credentials: false

      - name: Check the contracts
        uses: ./.eventpact
        with:
          release: ${{ github.server_url }}/${{ vars.EVENTPACT_REPOSITORY }}/releases/download/${{ vars.EVENTPACT_TAG }}

      # Private repositories under `imports` or `consumers` need git credentials here.
      - name: Check the copies of other repositories
        if: ${{ !cancelled() }}
        run: eventpact sync --check

      - name: Write the summary
        if: ${{ !cancelled() }}
        run: |
          eventpact check --against "$BASE" --format markdown > "$RUNNER_TEMP/comment.md" || [ $? = 1 ]
          cat "$RUNNER_TEMP/comment.md" >> "$GITHUB_STEP_SUMMARY"

      # A fork's token cannot comment.
      - name: Comment
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- eventpact-check -->"))) | .id'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent -X PATCH "$issues/comments/$id" -F "body=@$RUNNER_TEMP/comment.md"
          else
            gh api --silent "$issues/$NUMBER/comments" -F "body=@$RUNNER_TEMP/comment.md"
          fi
