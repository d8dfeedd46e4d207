# The same policy twice. tfnorm is told to leave one of them alone.

resource "aws_s3_bucket_policy" "formatted" {
  bucket = "formatted"
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Deny"
      Principal = { AWS = ["arn:aws:iam::123456789012:root"] }
      Action    = ["s3:GetObject"]
      Resource  = ["arn:aws:s3:::formatted/*"]
      Condition = { Bool = { "aws:SecureTransport" = false } }
    }]
  })
}

# tfnorm: skip
resource "aws_s3_bucket_policy" "unformatted" {
  bucket = "unformatted"
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Deny"
      Principal = { AWS = ["arn:aws:iam::123456789012:root"] }
      Action    = ["s3:GetObject"]
      Resource  = ["arn:aws:s3:::unformatted/*"]
      Condition = { Bool = { "aws:SecureTransport" = false } }
    }]
  })
}
