# The same policy twice. tfnorm is told to leave one of them alone.

resource "aws_iam_role" "formatted" {
  name = "formatted"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = ["lambda.amazonaws.com", "ec2.amazonaws.com"] }
    }]
  })
}

# tfnorm: skip
resource "aws_iam_role" "unformatted" {
  name = "unformatted"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = ["lambda.amazonaws.com", "ec2.amazonaws.com"] }
    }]
  })
}
