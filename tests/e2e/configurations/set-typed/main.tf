resource "aws_security_group" "web" {
  name = "web"
}

resource "aws_security_group" "admin" {
  name = "admin"
}

resource "aws_security_group" "database" {
  name = "database"

  ingress {
    protocol  = "tcp"
    from_port = 5432
    to_port   = 5432
    # A set in the schema, below a block, beside a list.
    security_groups = [aws_security_group.web.id, aws_security_group.admin.id]
    cidr_blocks     = ["10.2.0.0/16", "10.1.0.0/16"]
  }
}

resource "aws_organizations_organization" "main" {
  enabled_policy_types = ["TAG_POLICY", "BACKUP_POLICY"]
}
