# What only draws a warning by default, and so must stay as it is.

resource "aws_sqs_queue" "no_version" {
  name = "no-version"
  policy = jsonencode({
    Statement = [{
      Effect    = "Allow"
      Principal = "*"
      Action    = ["sqs:SendMessage", "sqs:SendMessage"]
      Resource  = "*"
      Condition = {
        StringEquals = { "aws:SourceAccount" = "111111111111" }
        StringEquals = { "aws:SourceVpc" = "vpc-1" }
      }
    }]
  })
}

data "aws_iam_policy_document" "merged" {
  source_policy_documents = [jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:ListBucket", Resource = "*", Condition = { NumericLessThan = { "s3:max-keys" = 10 } } }]
  })]
}

resource "aws_iam_policy" "merged" {
  name   = "merged"
  policy = data.aws_iam_policy_document.merged.json
}
