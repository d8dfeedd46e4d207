# Something for each rule that rewrites by default.

locals {
  log_actions = ["logs:PutLogEvents", "logs:CreateLogStream"]
}

resource "aws_iam_policy" "through_a_local" {
  name = "through-a-local"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = local.log_actions, Resource = "*" }]
  })
}

resource "aws_iam_role" "heredoc" {
  name               = "heredoc"
  assume_role_policy = <<-EOT
    {
      "Version": "2012-10-17",
      "Statement": [{
        "Effect": "Allow",
        "Action": ["sts:TagSession", "sts:AssumeRole"],
        "Principal": { "Service": ["lambda.amazonaws.com", "ec2.amazonaws.com"] }
      }]
    }
  EOT
}

resource "aws_iam_role_policy" "from_a_template" {
  role   = aws_iam_role.heredoc.name
  policy = templatefile("${path.module}/policies/read.json.tftpl", { bucket = "reports" })
}

data "aws_iam_policy_document" "queues" {
  statement {
    actions   = ["sqs:SendMessage", "sqs:DeleteMessage"]
    resources = ["*"]

    condition {
      test     = "StringEquals"
      variable = "aws:RequestedRegion"
      values   = ["us-east-1", "eu-west-1"]
    }
  }
}

resource "aws_iam_policy" "from_a_document" {
  name   = "from-a-document"
  policy = data.aws_iam_policy_document.queues.json
}

resource "aws_s3_bucket_policy" "service_form" {
  bucket = "reports"
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Deny"
      Principal = "*"
      Action    = ["s3:*"]
      Resource  = ["arn:aws:s3:::reports/*", "arn:aws:s3:::reports"]
      Condition = {
        Bool            = { "aws:SecureTransport" = false }
        NumericLessThan = { "s3:max-keys" = 10 }
      }
    }]
  })
}

resource "aws_cognito_user_pool" "people" {
  name = "people"
}

resource "aws_cognito_user_pool_client" "sorted_list" {
  name          = "sorted-list"
  user_pool_id  = aws_cognito_user_pool.people.id
  callback_urls = ["https://b.example.com", "https://a.example.com"]
}
