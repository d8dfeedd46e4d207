# Save as .github/workflows/plan.yml, with an executable plan-roots in ci/. Name your root modules, and log in to your
# cloud before the plans. In the last step, name tfnorm's repository and the commit of a release.
name: Plan

on: pull_request

permissions: {}

# An older run must not finish last and put its comment over a newer one.
concurrency:
  group: plan-${{ github.ref }}
  cancel-in-progress: true

jobs:
  plan:
    name: Plan and review
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      pull-requests: write # for the comment
      # A login with OIDC also needs `id-token: write`.
    steps:
      # This checks out the pull request merged into its base branch, so the first parent is the base.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 2
          persist-credentials: false

      - uses: hashicorp/setup-terraform@dfe3c3f87815947d99a8997f908cb6525fc44e9e # v4.0.1
        with:
          terraform_wrapper: false

      - name: Plan the pull request and its base
        run: ci/plan-roots HEAD^1 "$RUNNER_TEMP/review" live/dev live/prod

      # After a failed plan too, so that the comment does not go on showing an older one.
      - if: ${{ !cancelled() }}
        uses: OWNER/tfnorm@0000000000000000000000000000000000000000
        with:
          plan: ${{ runner.temp }}/review/plans
          baseline: ${{ runner.temp }}/review/baseline
          fail-on: delete,replace,access
