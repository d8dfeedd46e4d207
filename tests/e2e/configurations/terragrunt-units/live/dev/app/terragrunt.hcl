include "root" {
  path   = find_in_parent_folders("root.hcl")
  expose = true
}

terraform {
  source = "../../../modules//role"
}

locals {
  resources = ["arn:aws:sqs:*:*:orders", "arn:aws:sqs:*:*:invoices"]
}

inputs = merge(include.root.locals.common, {
  resources   = local.resources
  policy_file = "policy.json"
  # The module makes a trigger of these, so their order must stay.
  boot_actions = ["ssm:PutParameter", "ssm:GetParameter"]
})
