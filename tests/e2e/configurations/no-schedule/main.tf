resource "aws_backup_vault" "main" {
  name = "main"
}

resource "aws_backup_plan" "no_schedule" {
  name = "no-schedule"

  rule {
    rule_name         = "daily"
    target_vault_name = aws_backup_vault.main.name
  }
}
