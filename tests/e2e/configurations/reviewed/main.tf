# Applied as it stands, then planned with `edited = true`.

variable "edited" {
  default = false
}

resource "aws_organizations_organization" "main" {}

resource "aws_organizations_policy" "shuffled" {
  name       = "shuffled"
  depends_on = [aws_organizations_organization.main]
  content = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Deny"
      Action   = var.edited ? ["kms:DisableKey", "kms:Decrypt"] : ["kms:Decrypt", "kms:DisableKey"]
      Resource = "*"
    }]
  })
}

resource "aws_iam_policy" "widened" {
  name = "widened"
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = var.edited ? ["s3:ListBucket", "s3:DeleteObject", "s3:GetObject"] : ["s3:GetObject", "s3:ListBucket"]
      Resource = "*"
    }]
  })
}

resource "aws_iam_policy" "secret" {
  name = "secret"
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "s3:GetObject"
      Resource  = "*"
      Condition = { StringEquals = { "aws:Referer" = sensitive(var.edited ? "placeholder-new" : "placeholder-old") } }
    }]
  })
}

# Resolvers are asked in order, so this reordering is a change.
resource "aws_vpc_dhcp_options" "resolvers" {
  domain_name_servers = var.edited ? ["10.0.0.3", "10.0.0.2"] : ["10.0.0.2", "10.0.0.3"]
}

resource "terraform_data" "uncatalogued" {
  input = var.edited ? ["b", "a"] : ["a", "b"]
}

resource "terraform_data" "bucket" {
  input            = "arn:aws:s3:::reports"
  triggers_replace = var.edited
}

locals {
  bucket_arn = terraform_data.bucket.output
}

resource "aws_iam_policy" "unknown" {
  name = "unknown"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:ListBucket", Resource = local.bucket_arn }]
  })
}
