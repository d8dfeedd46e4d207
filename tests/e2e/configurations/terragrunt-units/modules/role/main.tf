variable "trust_policy" {
  type = string
}

variable "policy_file" {
  type = string
}

variable "actions" {
  type = list(string)
}

variable "resources" {
  type = list(string)
}

variable "boot_actions" {
  type = list(string)
}

resource "aws_iam_role" "this" {
  name               = "app"
  assume_role_policy = var.trust_policy
}

resource "aws_iam_role_policy" "from_file" {
  name   = "from-file"
  role   = aws_iam_role.this.name
  policy = file("${path.root}/${var.policy_file}")
}

resource "aws_iam_role_policy" "from_inputs" {
  name = "from-inputs"
  role = aws_iam_role.this.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = var.actions, Resource = var.resources },
      { Effect = "Allow", Action = var.boot_actions, Resource = "*" },
    ]
  })
}

resource "terraform_data" "boot" {
  triggers_replace = join(",", var.boot_actions)
}
