name: tfnorm
description: Check the format of Terraform and OpenTofu files, review a plan, and keep one pull request comment up to date

inputs:
  working-directory:
    description: The folder to check, and the root module that was planned. For a folder of plans, the folder above all root modules.
    default: .
  check-format:
    description: Whether to run `tfnorm --check`, with annotations (true or false)
    default: "true"
  plan:
    description: A plan or a folder of plans to review. A relative path starts at the working directory.
    default: ""
  baseline:
    description: A plan of the base branch against the same state, or a folder of them
    default: ""
  fail-on:
    description: What fails the job, as for `tfnorm plan --fail-on`, such as `delete,replace,access`
    default: ""
  comment:
    description: "Whether to post the review on the pull request (true or false). It needs `pull-requests: write`."
    default: "true"
  name:
    description: Each name has a comment of its own. The default is the working directory.
    default: ""

# No expression stands in a `run`, where the shell would read its value as code.
runs:
  using: composite
  steps:
    - name: Download tfnorm
      id: download
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/download"'
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}

    - name: Restore an earlier build
      id: restore
      if: steps.download.outputs.build-key != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.download.outputs.folder }}
        key: ${{ steps.download.outputs.build-key }}

    - name: Build tfnorm
      id: build
      if: steps.download.outputs.build-key != '' && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      # Away from the checkout, whose Cargo and rustup settings are not meant for this build.
      run: cd "$GITHUB_ACTION_PATH" && cargo install --locked --force --path . --root "$FOLDER"
      env:
        FOLDER: ${{ steps.download.outputs.folder }}

    # Saved here, because actions/cache saves nothing from a job that the review then fails.
    - name: Keep the build
      if: steps.build.outcome == 'success'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.download.outputs.folder }}
        key: ${{ steps.download.outputs.build-key }}

    - name: Review
      id: review
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/review"'
      env:
        TFNORM: ${{ steps.download.outputs.folder }}/bin/tfnorm
        WORKING_DIRECTORY: ${{ inputs.working-directory }}
        CHECK_FORMAT: ${{ inputs.check-format }}
        PLAN: ${{ inputs.plan }}
        BASELINE: ${{ inputs.baseline }}
        FAIL_ON: ${{ inputs.fail-on }}
        COMMENT: ${{ inputs.comment }}

    # A step of its own, so that neither tfnorm nor a provider that `terraform show` starts is handed the token.
    - name: Comment
      if: ${{ !cancelled() && steps.review.outputs.comment-file != '' }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/comment"'
      env:
        REPORT: ${{ steps.review.outputs.comment-file }}
        NAME: ${{ inputs.name || inputs.working-directory }}
        TOKEN: ${{ github.token }}
