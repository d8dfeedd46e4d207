//! The risks in what an IAM policy newly allows. Nothing here decides a direction.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

use super::rows::lines;
use super::sides::account_in;
use super::{Assessment, RemarkKind};
use crate::iam::{ACTION, PRINCIPAL, PolicyChange};
use crate::region::{Comparison, Effect, Field, Gain, Glob, Member, Presence, Region, Rule, Set, Test};

/// Condition keys that say who calls or from where, so that a statement which asks for a value is not public.
#[rustfmt::skip]
const CALLER_KEYS: &[&str] = &[
    "aws:principalaccount", "aws:principalarn", "aws:principalorgid", "aws:principalorgpaths",
    "aws:principalservicename", "aws:sourceaccount", "aws:sourcearn", "aws:sourceip", "aws:sourceorgid",
    "aws:sourceorgpaths", "aws:sourceowner", "aws:sourcevpc", "aws:sourcevpce", "aws:userid", "kms:calleraccount",
    "s3:dataaccesspointaccount", "s3:dataaccesspointarn",
];

struct AdminAction {
    lower_case: String,
    name: String,
}

/// Sorted by their lower case.
static ADMIN_ACTIONS: LazyLock<Vec<AdminAction>> = LazyLock::new(|| {
    let rows = lines(include_str!("permission-actions.tsv")).filter_map(|line| line.split_once('\t'));
    let names =
        rows.flat_map(|(service, names)| names.split(' ').map(move |name| format!("{service}:{name}")));
    let with_case = |name: String| AdminAction { lower_case: name.to_ascii_lowercase(), name };
    let mut actions: Vec<_> = names.chain(["iam:PassRole".to_owned()]).map(with_case).collect();
    actions.sort_unstable_by(|a, b| a.lower_case.cmp(&b.lower_case));
    actions
});

static ADMIN_NAMES: LazyLock<HashSet<&str>> =
    LazyLock::new(|| ADMIN_ACTIONS.iter().map(|action| action.lower_case.as_str()).collect());

pub fn find(
    change: &PolicyChange,
    comparison: Comparison,
    own_account: Option<&str>,
    assessment: &mut Assessment,
) {
    let fields = change.new.iter().flat_map(|rule| rule.region.tests()).map(|test| &test.field);
    let mut search = Search {
        admin_patterns: HashMap::default(),
        caller_fields: fields.filter(|field| is_caller_key(field)).collect(),
        foreign_accounts: foreign_accounts(change, own_account),
        own_account,
        assessment,
    };
    comparison.for_each_gain(|gain| {
        search.public(gain);
        search.other_accounts(gain);
        search.admin(gain);
    });
    search.remark_on_admin_patterns(change);
}

/// The fields that every request has once, such as the action, are no condition keys.
fn is_caller_key(field: &Field) -> bool {
    field.presence != Presence::One && CALLER_KEYS.contains(&&*field.name)
}

/// A principal without its type, where that type can name an account.
fn id_of(member: &Member) -> &str {
    let name = member.head();
    name.strip_prefix("AWS:").or_else(|| name.strip_prefix("Federated:")).unwrap_or(name)
}

/// Without the own account's id, a newly named one counts as another only if the policy names two or more.
fn foreign_accounts<'c>(change: &'c PolicyChange, own_account: Option<&str>) -> HashSet<&'c str> {
    let named = |rules: &'c [Rule]| -> HashSet<&str> {
        let allowing = rules.iter().filter(|rule| rule.effect == Effect::Allow);
        allowing.flat_map(|rule| accounts_in(&rule.region)).map(|(account, ..)| account).collect()
    };
    let mut accounts = named(&change.new);
    match own_account {
        Some(own) => drop(accounts.remove(own)),
        None => {
            let earlier = named(&change.old);
            let has_several = accounts.union(&earlier).count() > 1;
            accounts.retain(|account| has_several && !earlier.contains(account));
        }
    }
    accounts
}

/// The accounts that a statement lets in, each with the test and the member that name it.
fn accounts_in(region: &Region) -> impl Iterator<Item = (&str, &Test, &Member)> {
    let names_caller =
        |test: &&Test| test.is_positive() && (test.field.name == PRINCIPAL || is_caller_key(&test.field));
    region.tests().iter().filter(names_caller).flat_map(|test| {
        // Accounts of AWS's own, such as CloudFront's, have no number.
        test.set.members().iter().filter_map(move |member| Some((account_in(id_of(member))?, test, member)))
    })
}

struct Search<'a> {
    /// Each action or wildcard that newly reaches an action for administrators, with that action.
    admin_patterns: HashMap<Glob, &'static str>,
    caller_fields: HashSet<&'a Field>,
    foreign_accounts: HashSet<&'a str>,
    own_account: Option<&'a str>,
    assessment: &'a mut Assessment,
}

impl Search<'_> {
    /// Asks on behalf of a stranger, whom the policy does not name and who brings no value for a caller's key.
    fn public(&mut self, gain: &Gain) {
        let stranger = "AWS:a stranger";
        let region = gain.region();
        let has_stranger = |member: &Member| matches!(member, Member::Glob(glob) if glob.matches(stranger));
        if region.test(PRINCIPAL).is_some_and(|it| !it.excludes && !it.set.members().iter().any(has_stranger))
        {
            return;
        }
        let takes_anyone = |field: &Field| {
            let asking = region.tests().iter().filter(|test| test.field == *field && test.is_positive());
            asking.flat_map(|test| test.set.members()).any(Member::is_whole_internet)
        };
        let absent = |field: &&Field| Test {
            field: (*field).clone(),
            set: Set::default(),
            excludes: false,
            passes_if_absent: true,
        };
        let mut tests = Vec::from_iter(self.caller_fields.iter().filter(|it| !takes_anyone(it)).map(absent));
        tests.push(Test::of(PRINCIPAL, Member::Name(stranger.to_owned())));
        if gain.includes(&tests) {
            self.assessment.remark(RemarkKind::Anyone, None);
        }
    }

    fn other_accounts(&mut self, gain: &Gain) {
        for (account, test, member) in accounts_in(gain.region()) {
            if self.foreign_accounts.contains(account) && gain.includes(&[test.only(member)]) {
                self.foreign_accounts.remove(account);
                self.assessment.remark(RemarkKind::OtherAccount, Some(account));
            }
        }
    }

    fn admin(&mut self, gain: &Gain) {
        if self.is_for_own_root(gain.region()) {
            return;
        }
        let Some(actions) = gain.region().test(ACTION) else {
            return self.assessment.remark(RemarkKind::EveryAction, None);
        };
        if actions.excludes {
            let in_iam = Glob::wild("iam:*");
            let reached = newly_reached(&in_iam, gain).or_else(|| newly_reached(&Glob::wild("*"), gain));
            if let Some(action) = reached.filter(|_| !actions.set.members().contains(&Member::Hole)) {
                self.assessment.remark(RemarkKind::WildcardReaches(action), Some("NotAction"));
            }
            return;
        }
        for member in actions.set.members() {
            if let Member::Glob(glob) = member
                && !self.admin_patterns.contains_key(glob)
                && let Some(action) = newly_reached(glob, gain)
            {
                self.admin_patterns.insert(glob.clone(), action);
            }
        }
    }

    /// Names each of them as its author wrote it; of several spellings, the last.
    fn remark_on_admin_patterns(mut self, change: &PolicyChange) {
        for written in change.written_actions().rev() {
            if self.admin_patterns.is_empty() {
                break;
            }
            let glob = Glob::wild(&written.to_ascii_lowercase());
            let kind = match self.admin_patterns.remove(&glob) {
                Some(_) if glob.is_literal() => RemarkKind::AdminAction,
                Some(action) => RemarkKind::WildcardReaches(action),
                None => continue,
            };
            self.assessment.remark(kind, Some(written));
        }
    }

    /// Nearly every KMS key gives `kms:*` to its own account's root, which only leaves the decision to IAM.
    fn is_for_own_root(&self, region: &Region) -> bool {
        let (Some(own), Some(principals)) = (self.own_account, region.test(PRINCIPAL)) else { return false };
        let is_own_root = |member: &Member| {
            let id = member.head().strip_prefix("AWS:").unwrap_or(member.head());
            // A root brings a pattern for the principals of its account along.
            account_in(id) == Some(own)
                && (id == own || id.ends_with(":root") || matches!(member, Member::Glob(_)))
        };
        !principals.excludes && principals.set.members().iter().all(is_own_root)
    }
}

/// The best-known action for administrators that the pattern matches and the gain includes.
fn newly_reached(pattern: &Glob, gain: &Gain) -> Option<&'static str> {
    if pattern.is_literal() && !ADMIN_NAMES.contains(pattern.head()) {
        return None;
    }
    let first = ADMIN_ACTIONS.partition_point(|action| action.lower_case.as_str() < pattern.head());
    let alike =
        ADMIN_ACTIONS[first..].iter().take_while(|action| action.lower_case.starts_with(pattern.head()));
    let mut matching: Vec<_> = alike.filter(|action| pattern.matches(&action.lower_case)).collect();
    let sets_policy = |name: &str| name.contains(":Put") && name.ends_with("Policy");
    matching.sort_by_key(|action| (!sets_policy(&action.name), action.name.len()));
    let is_new = |action: &&AdminAction| {
        gain.includes(&[Test::of(ACTION, Member::from(Glob::literal(&action.lower_case)))])
    };
    matching.into_iter().find(is_new).map(|action| action.name.as_str())
}
