"""The audit can fail: it passes true rows, and catches each kind of wrong one and a stale table."""

from support.commands import REPOSITORY, run

TRUE_ROWS = [
    "aws_iam_policy policy policy none <3.69:update - measured",
    "aws_kinesis_resource_policy policy policy update - - measured",
    "aws_lakeformation_permissions permissions sorted none-or-replace <5.82.2:replace set measured",
]

# Each with what the audit must say of it.
WRONG_ROWS = {
    "aws_kinesis_resource_policy policy policy none - - e": "the row says `none`, but a rewrite plans `update`",
    "aws_autoscaling_group termination_policies sorted none - - e": "the row says `none`, but a rewrite plans `update`",
    "aws_eks_node_group instance_types sorted update - - e": "the row says `update`, but a rewrite plans `replace`",
    "aws_glacier_vault_lock policy policy none - - e": "the row says `none`, but a rewrite plans `none-or-replace`",
    "aws_vpc_dhcp_options ntp_servers sorted none - set e": "the row says a set, but the schema has a list",
    "aws_iam_role managed_policy_arns unordered - - fixed-in:99.0 e": "a rewrite plans `none` before the row's",
    "aws_iam_policy misspelt policy none - - e": "not in this release, and the row's evidence does not say",
}


def audit(folder, *arguments, exits):
    return run(REPOSITORY / "tools/audit/run", *arguments, cwd=folder, exits=exits)


def audit_rows(folder, release, rows, exits):
    (folder / "rows.tsv").write_text("".join("\t".join(row.split(" ", 6)) + "\n" for row in rows))
    return audit(folder, release, "--only=rows", "--rows=rows.tsv", exits=exits)


def test_true_rows_pass(tmp_path):
    assert audit_rows(tmp_path, "aws-6.46.0", TRUE_ROWS, exits=0).stdout == "aws 6.46.0: 3 confirmed\n"


def test_each_wrong_row_is_a_contradiction(tmp_path):
    report = audit_rows(tmp_path, "aws-6.46.0", WRONG_ROWS, exits=1).stdout
    for row, reason in WRONG_ROWS.items():
        assert f"contradicted: {'.'.join(row.split()[:2])}: {reason}" in report


def test_a_bound_that_is_too_low_is_a_contradiction(tmp_path):
    audit_rows(tmp_path, "aws-3.68.0", TRUE_ROWS, exits=0)
    report = audit_rows(tmp_path, "aws-3.68.0", [TRUE_ROWS[0].replace("<3.69", "<3.68")], exits=1).stdout
    assert "aws_iam_policy.policy: the row says `none`, but a rewrite plans `update`" in report


def test_a_row_that_cannot_be_probed_must_say_so(tmp_path):
    row = "google_storage_bucket_acl role_entity acl none - - "
    audit_rows(tmp_path, "google-7.33.0", [row + "measured"], exits=1)
    report = audit_rows(tmp_path, "google-7.33.0", [row + "not probed"], exits=0).stdout
    assert "not probed: google_storage_bucket_acl.role_entity: the provider crashes" in report


def test_a_table_that_lacks_a_row_is_stale(tmp_path):
    *kept, lost = (REPOSITORY / "src/catalog/generated/google-sensitive.tsv").read_text().splitlines(keepends=True)
    (tmp_path / "google-sensitive.tsv").write_text("".join(kept))
    arguments = "google-7.33.0", "--only=sensitive", "--generated=."
    assert f"stale; run `tools/audit/run --write`\n  +{lost}" in audit(tmp_path, *arguments, exits=1).stdout
    audit(tmp_path, *arguments, "--write", exits=0)
    assert (tmp_path / "google-sensitive.tsv").read_text() == "".join([*kept, lost])


def test_a_malformed_row_is_an_error_that_names_its_line(tmp_path):
    assert "rows.tsv:2: not a row" in audit_rows(tmp_path, "google-7.33.0", [TRUE_ROWS[0], "a b"], exits=2).stderr
