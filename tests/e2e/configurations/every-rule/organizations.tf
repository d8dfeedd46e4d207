# The provider compares this policy strictly, so sorting it plans an update.

resource "aws_organizations_organization" "main" {}

resource "aws_organizations_policy" "strict" {
  name       = "strict"
  depends_on = [aws_organizations_organization.main]
  content = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Deny", Action = ["kms:ScheduleKeyDeletion", "kms:DisableKey"], Resource = "*" }]
  })
}
