# `files` rather than `types`, because pre-commit has no type tag for .tofu. tfnorm says nothing about a
# JSON file or template that holds no policy. It runs its own threads, hence `require_serial`.
# Without `verbose`, pre-commit hides the warnings of a hook that passes.
- id: tfnorm
  name: tfnorm
  description: Give Terraform and OpenTofu policies and unordered lists one canonical form
  entry: tfnorm --force-exclude
  language: rust
  files: \.(tf|tofu|tfvars|hcl|json|tpl|tftpl|tmpl)$
  require_serial: true
  verbose: true

- id: tfnorm-check
  name: tfnorm --check
  description: Fail if tfnorm would change a file, and write nothing
  entry: tfnorm --check --force-exclude
  language: rust
  files: \.(tf|tofu|tfvars|hcl|json|tpl|tftpl|tmpl)$
  require_serial: true
  verbose: true

- id: tfnorm-system
  name: tfnorm
  description: Run the tfnorm on PATH instead of compiling one
  entry: tfnorm --force-exclude
  language: system
  files: \.(tf|tofu|tfvars|hcl|json|tpl|tftpl|tmpl)$
  require_serial: true
  verbose: true
