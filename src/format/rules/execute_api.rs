//! `execute-api-shorthand`.

use super::Rule;
use crate::catalog::{Holds, Traits};
use crate::format::context::Context;
use crate::readers::{Change, Exit, Flow, Step};
use crate::syntax::{Kind, Node};

const SHORTHAND: &str = "execute-api:/";

pub fn check(cx: &mut Context<'_, '_>, string: Node<'_>) {
    let content = string.source().strip_prefix(b"\\").unwrap_or(string.source());
    let is_shorthand = string.kind() == Kind::String && content[1..].starts_with(SHORTHAND.as_bytes());
    if !is_shorthand || !cx.enables(Rule::ExecuteApiShorthand) {
        return;
    }
    let mut flow = Flow::default();
    let mut exit = flow.climb(string, cx.host());
    // A set of a policy document hides its order from the readers, but not its text.
    if let Exit::Argument(argument) = &mut exit
        && cx
            .catalog()
            .row(&argument.resource.resource_type(), &argument.path)
            .is_some_and(|row| row.holds == Holds::DocumentSet)
    {
        argument.path = "statement".into();
        flow.steps = vec![Step::Item, Step::Key("Resource".into()), Step::Item];
    }
    if cx.readers_after(&exit, flow, Change::Order).traits_of_any.contains(Traits::EXPANDS_EXECUTE_API) {
        let message = format!(
            "AWS expands `{SHORTHAND}` to the API's full ARN, which shows in every plan; \
             use `execution_arn` in an aws_api_gateway_rest_api_policy"
        );
        cx.warn(Rule::ExecuteApiShorthand, string.span(), message);
    }
}
