# Add to the server's repos.yaml, with tfnorm and atlantis-review on the server's PATH.
# Start the server with --checkout-strategy=merge, since its clones otherwise lack the base branch.
workflows:
  default:
    plan:
      steps:
        - run: tfnorm --check
        - init
        - plan
        - show
        - run: atlantis-review
