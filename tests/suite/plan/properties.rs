//! Any respelling of a policy is noise, and any single change of its meaning is real.

use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use crate::plan::support::{plan_of, report, resource};

/// Each list holds numbers that stand for values. Small ranges make statements overlap.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Statement {
    denies: bool,
    /// Actions, resources, accounts and condition values.
    lists: [Vec<u8>; 4],
}

fn statements() -> impl Strategy<Value = Vec<Statement>> {
    let list = || btree_set(0..5u8, 1..4).prop_map(Vec::from_iter);
    let statement = (any::<bool>(), [list(), list(), list(), list()]);
    btree_set(statement.prop_map(|(denies, lists)| Statement { denies, lists }), 1..5)
        .prop_map(Vec::from_iter)
}

/// Writes a policy, taking each choice of spelling from a stream of numbers.
struct Speller(std::iter::Cycle<std::vec::IntoIter<u8>>);

impl Speller {
    fn new(choices: Vec<u8>) -> Self {
        Self(choices.into_iter().cycle())
    }

    fn pick<T>(&mut self, a: T, b: T) -> T {
        if self.0.next().unwrap() < 128 { a } else { b }
    }

    fn list<T: Clone>(&mut self, items: &[T], spell: impl Fn(&mut Self, &T) -> Value) -> Value {
        let mut items = [items, self.pick(&[], &items[..1])].concat();
        items.sort_by_cached_key(|_| self.0.next());
        let spelled: Vec<_> = items.iter().map(|item| spell(self, item)).collect();
        if spelled.len() == 1 { self.pick(spelled[0].clone(), spelled.into()) } else { spelled.into() }
    }

    fn statement(
        &mut self,
        Statement { denies, lists: [actions, resources, accounts, values] }: &Statement,
    ) -> Value {
        let account = |n: &u8| format!("11111111111{n}");
        let mut statement = json!({
            "Effect": if *denies { "Deny" } else { "Allow" },
            "Action": self.list(actions, |it, n| it.pick(format!("s3:Get{n}"), format!("S3:gET{n}")).into()),
            "Resource": self.list(resources, |_, n| format!("arn:aws:s3:::bucket{n}").into()),
            "Principal": {"AWS": self.list(accounts, |it, n| {
                it.pick(account(n), format!("arn:aws:iam::{}:root", account(n))).into()
            })},
            "Condition": {"NumericEquals": {
                "s3:max-keys": self.list(values, |it, n| it.pick(json!(n), json!(n.to_string()))),
            }},
        });
        if self.pick(true, false) {
            statement["Sid"] = "".into();
        }
        statement
    }

    fn policy(&mut self, statements: &[Statement]) -> String {
        let policy = json!({"Version": "2012-10-17", "Statement": self.list(statements, Self::statement)});
        self.pick(format!("{policy}"), format!("{policy:#}"))
    }
}

/// The judged resource. Its tags always differ by noise, so that equal text is no update without a difference.
fn judge(before: &[Statement], after: &[Statement], choices: Vec<u8>) -> Value {
    let mut speller = Speller::new(choices);
    let change = json!({
        "before": {"policy": speller.policy(before), "tags": null},
        "after": {"policy": speller.policy(after), "tags": {}},
    });
    report(&plan_of([resource("aws_s3_bucket_policy.p", change)]))["resources"][0].take()
}

proptest! {
    #[test]
    fn any_respelling_is_noise(policy in statements(), choices in vec(any::<u8>(), 97)) {
        prop_assert_eq!(&judge(&policy, &policy, choices)["verdict"], "noise");
    }

    #[test]
    fn any_single_change_is_real_and_shown(
        policy in statements(),
        choices in vec(any::<u8>(), 97),
        (statement, item) in any::<(Index, Index)>(),
        (element, edit) in (0..5usize, 0..3u8),
    ) {
        let mut changed = policy.clone();
        let target = statement.get_mut(&mut changed);
        match (target.lists.get_mut(element), edit) {
            (None, _) => target.denies ^= true,
            (Some(list), 0) if list.len() > 1 => _ = list.remove(item.index(list.len())),
            (Some(list), 1) => *item.get_mut(list) = 9,
            (Some(list), _) => list.push(9),
        }
        let judged = judge(&policy, &changed, choices);
        prop_assert_eq!(&judged["verdict"], "real");
        prop_assert_ne!(&judged["attributes"][0]["changes"], &json!([]));
    }
}

#[test]
fn five_thousand_shuffled_statements_each_find_their_partner() {
    let statement = |n: usize, added: &[&str]| {
        let own = format!("s3:A{}", n % 70);
        let actions = [&[own.as_str()], added].concat();
        json!({"Effect": "Allow", "Action": actions, "Resource": format!("bucket{}", n / 70)})
    };
    let side = |statements: Vec<Value>| json!({"policy": json!({"Statement": statements}).to_string()});
    let before = side((0..5000).map(|n| statement(n, &[])).collect());
    let after = side((0..5000).rev().map(|n| statement(n, &["s3:Added"])).collect());
    let report = report(&plan_of([resource("aws_iam_policy.p", json!({"before": before, "after": after}))]));
    let changes = report["resources"][0]["attributes"][0]["changes"].as_array().unwrap();
    assert_eq!(changes.len(), 5000);
    assert!(changes.iter().all(|change| change["after"] == "s3:Added"));
}
