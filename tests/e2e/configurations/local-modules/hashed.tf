# Sorting either of these would replace a resource.

locals {
  hashed_file = "hashed"
  numbered    = ["sns:Subscribe", "sns:Publish"]
}

module "hashed" {
  source = "./modules/role"

  name        = "hashed"
  policy_file = "${local.folder}/hashed.json"
  statements  = [{ actions = local.numbered, resources = ["*"] }]
}

resource "terraform_data" "redeploy" {
  triggers_replace = filemd5(format("%s/policies/%s.json", path.root, local.hashed_file))
}

resource "terraform_data" "numbered" {
  count = length(local.numbered)

  triggers_replace = local.numbered[count.index]
}
