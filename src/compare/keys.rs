//! The keys that name the items of a list.

use foldhash::HashSet;

use crate::value::Value;

/// The members that name a block or an object in a list, by preference.
const NAME_KEYS: &[&str] = &["name", "Name", "rule_name", "key", "Key", "origin_id"];

const ACL_ROLES: &[&str] = &["OWNER", "READER", "WRITER"];
const ACL_ENTITY_PREFIXES: &[&str] =
    &["user-", "group-", "domain-", "project-", "allusers", "allauthenticatedusers"];

/// One `ROLE:entity` string of a storage ACL.
pub struct AclEntry<'a> {
    role: &'a str,
    /// In lower case: the API's handling of case is not known, so case does not tell entities apart.
    pub entity: String,
}

impl<'a> AclEntry<'a> {
    /// Also reads source text, where a colon inside `${a ? b : c}` does not end the role.
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut depth = 0usize;
        let colon = text.find(|character| {
            depth = (depth + usize::from(character == '{')).saturating_sub(usize::from(character == '}'));
            character == ':' && depth == 0
        })?;
        Some(Self { role: &text[..colon], entity: text[colon + 1..].to_lowercase() })
    }

    /// Tells an entry from other text with a colon, such as `s3:GetObject`, in a list that may hold anything.
    fn is_recognizable(&self) -> bool {
        ACL_ROLES.iter().any(|role| role.eq_ignore_ascii_case(self.role.trim()))
            || ACL_ENTITY_PREFIXES.iter().any(|prefix| self.entity.starts_with(prefix))
    }
}

/// The argument that a provider repeats in this attribute, with its own defaults merged in.
pub fn merged_from(attribute: &str) -> Option<&'static str> {
    match attribute {
        "tags_all" => Some("tags"),
        "effective_labels" | "terraform_labels" => Some("labels"),
        "effective_annotations" => Some("annotations"),
        _ => None,
    }
}

/// The name of a block or an object, if it has one.
pub fn name_of(item: &Value) -> Option<&str> {
    NAME_KEYS.iter().find_map(|key| item.at(key).as_str()).filter(|name| !name.is_empty())
}

/// The name at the end of a path or an ARN.
pub fn last_part(text: &str) -> &str {
    text.rsplit(['/', ':']).next().unwrap_or(text)
}

/// Whether two items set the same thing, so that their order decides which wins: two objects of one name,
/// two `KEY=value` strings of one key, or two `ROLE:entity` strings of one entity.
pub fn key_repeats(items: &[Value]) -> bool {
    let mut seen = HashSet::default();
    !items.iter().filter_map(key_of).all(|key| seen.insert(key))
}

fn key_of(item: &Value) -> Option<String> {
    let Some(text) = item.as_str() else { return name_of(item).map(str::to_owned) };
    if let Some(entry) = AclEntry::parse(text).filter(AclEntry::is_recognizable) {
        return Some(entry.entity);
    }
    let is_word = |key: &&str| key.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    text.split_once('=').map(|(key, _)| key).filter(is_word).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::key_repeats;

    #[test]
    fn an_entity_repeats_whatever_its_role_and_case() {
        let repeats = |a: &str, b: &str| key_repeats(&[a.into(), b.into()]);
        assert!(repeats("reader:user-a", "OWNER:user-A"));
        assert!(repeats("FULL_CONTROL:allUsers", "READ:allUsers"));
        assert!(!repeats("reader:user-a", "OWNER:user-b"));
        assert!(!repeats("s3:GetObject", "s3-object-lambda:GetObject"));
    }
}
