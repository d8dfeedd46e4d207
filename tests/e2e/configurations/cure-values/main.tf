locals {
  team = "Payments"
}

resource "aws_sqs_queue" "jobs" {
  name = "jobs"

  tags = {
    Team = local.team
  }
}
