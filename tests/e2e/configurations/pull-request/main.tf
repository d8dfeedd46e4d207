# Applied as it stands, then planned with `edited = true`.

variable "edited" {
  default = false
}

locals {
  tags = { Team = var.edited ? "payments" : "platform" }
}

resource "aws_iam_user" "service" {
  count = 12
  name  = "service-${count.index}"
  tags  = local.tags
}

resource "aws_iam_role" "legacy" {
  count = var.edited ? 0 : 1
  name  = "legacy"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_policy" "debug" {
  count  = var.edited ? 1 : 0
  name   = "debug"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "*", Resource = "*" }] })
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
  tags       = local.tags
}

resource "aws_subnet" "app" {
  vpc_id     = aws_vpc.main.id
  cidr_block = var.edited ? "10.0.2.0/24" : "10.0.1.0/24"
}

resource "aws_security_group" "database" {
  count  = var.edited ? 1 : 0
  name   = "database"
  vpc_id = aws_vpc.main.id

  dynamic "ingress" {
    for_each = [5432]
    content {
      protocol    = "tcp"
      from_port   = ingress.value
      to_port     = ingress.value
      cidr_blocks = ["0.0.0.0/0"]
    }
  }
}

resource "aws_network_acl" "edge" {
  vpc_id = aws_vpc.main.id

  dynamic "ingress" {
    for_each = [100, 101, 102]
    content {
      rule_no    = ingress.value
      action     = var.edited && ingress.value == 102 ? "allow" : "deny"
      protocol   = "tcp"
      from_port  = 443
      to_port    = 443
      cidr_block = "10.${ingress.value}.0.0/16"
    }
  }
}

resource "aws_launch_template" "web" {
  name      = "web"
  user_data = base64gzip("#!/bin/sh\napt-get update\napt-get install ${var.edited ? "netcat" : "nginx"}\n")
}

resource "terraform_data" "login" {
  count = var.edited ? 1 : 0
  input = { user = "app", password = sensitive("placeholder-password") }
}

check "team" {
  assert {
    condition     = local.tags.Team == "platform"
    error_message = "The platform team owns this stack."
  }
}
