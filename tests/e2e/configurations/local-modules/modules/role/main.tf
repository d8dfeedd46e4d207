variable "name" {
  type = string
}

variable "policy_file" {
  type = string
}

variable "statements" {
  type = list(object({ effect = optional(string, "Allow"), actions = list(string), resources = list(string) }))

  validation {
    condition     = alltrue([for statement in var.statements : statement.actions != null])
    error_message = "A statement needs actions."
  }
}

module "document" {
  source = "../document"

  statements = var.statements
}

resource "aws_iam_role" "this" {
  name = var.name
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy" "from_file" {
  name   = "from-file"
  role   = aws_iam_role.this.name
  policy = file(var.policy_file)
}

resource "aws_iam_role_policy" "from_statements" {
  name   = "from-statements"
  role   = aws_iam_role.this.name
  policy = module.document.json
}
