resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"

  tags = {
    Name = "main"
  }
}

# The VPC plans to remove this tag for as long as both exist.
resource "aws_ec2_tag" "cluster" {
  resource_id = aws_vpc.main.id
  key         = "cluster"
  value       = "orchard"
}

# The test tags this role through the API, as a scanner would.
resource "aws_iam_role" "jobs" {
  name        = "jobs"
  description = "Runs jobs"

  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = ["sts:TagSession", "sts:AssumeRole"], Principal = { Service = "ecs.amazonaws.com" } }]
  })

  tags = {
    Team = "payments"
  }
}
