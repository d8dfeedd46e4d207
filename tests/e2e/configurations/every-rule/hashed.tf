# Sorting this policy would change its hash, and so replace a resource.

locals {
  hashed = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["s3:PutObject", "s3:GetObject"], Resource = "*" }]
  })
}

resource "aws_iam_policy" "hashed" {
  name   = "hashed"
  policy = local.hashed
}

resource "terraform_data" "redeploy" {
  triggers_replace = sha256(local.hashed)
}
