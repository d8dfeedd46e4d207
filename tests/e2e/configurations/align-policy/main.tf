resource "aws_organizations_organization" "main" {}

resource "aws_organizations_policy" "guardrails" {
  name       = "guardrails"
  depends_on = [aws_organizations_organization.main]
  content = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Sid = "Keys", Effect = "Deny", Action = ["kms:DisableKey", "kms:ScheduleKeyDeletion"], Resource = "*" },
      { Sid = "Logs", Effect = "Deny", Action = ["logs:DeleteLogGroup", "logs:DeleteLogStream"], Resource = "*" },
    ]
  })
}
