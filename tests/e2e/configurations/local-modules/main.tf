locals {
  folder = "${path.module}/policies"
  roles = {
    reader = {
      file       = "read"
      statements = [{ actions = ["s3:ListBucket", "s3:GetObject", "s3:ListBucket"], resources = ["*"] }]
    }
    writer = {
      file = "write"
      statements = [
        { actions = ["sqs:SendMessage", "sqs:GetQueueUrl"], resources = ["*"] },
        { actions = ["s3:PutObject", "s3:DeleteObject"], resources = ["arn:aws:s3:::b/*", "arn:aws:s3:::a/*"] },
      ]
    }
  }
}

module "role" {
  source   = "./modules/role"
  for_each = local.roles

  name        = each.key
  policy_file = "${local.folder}/${each.value.file}.json"
  statements  = each.value.statements
}

resource "aws_iam_policy" "shared" {
  for_each = { for file in fileset(local.folder, "shared-*.json") : trimsuffix(file, ".json") => file }

  name   = each.key
  policy = file("${local.folder}/${each.value}")
}
