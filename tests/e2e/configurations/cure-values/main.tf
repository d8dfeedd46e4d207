locals {
  team = "Payments"
}

resource "aws_iam_role" "jobs" {
  name = "jobs"

  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ecs.amazonaws.com" } }]
  })

  tags = {
    Team = local.team
  }
}
