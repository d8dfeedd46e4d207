//! The addresses of resources and modules, such as `module.app["eu"].aws_iam_role.main[0]`.

use std::fmt;

use crate::value::Value;

/// Whether `outer` names the instance at `address`, its resource, or a module around it.
pub fn is_within(address: &str, outer: &str) -> bool {
    address.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// Each text that `address` [is within](is_within).
pub fn enclosing(address: &str) -> impl Iterator<Item = &str> {
    address.match_indices(['.', '[']).map(|(end, _)| &address[..end]).chain([address])
}

/// As [`is_within`], but a module without a key in `outer` stands for all its instances.
pub fn covers_address(mut outer: &str, address: &str) -> bool {
    for step in Reference::parse(address).0 {
        match (step, outer.strip_prefix('[')) {
            _ if outer.is_empty() => break,
            (Step::Index(_), None) => {}
            (Step::Index(key), Some(inside)) => match split_key(inside) {
                Some((wanted, rest)) if wanted == key => outer = rest,
                _ => return false,
            },
            (step, _) => match split_name(outer.strip_prefix('.').unwrap_or(outer)) {
                (name, rest) if step.key() == Some(name) => outer = rest,
                _ => return false,
            },
        }
    }
    outer.is_empty()
}

/// Reads the key that follows a `[`, and returns it with the text after its `]`.
fn split_key(text: &str) -> Option<(Value, &str)> {
    // A quoted key may itself hold a bracket, so the key ends at the first one where it parses.
    text.match_indices(']').find_map(|(end, _)| {
        // Keys are quoted as in HCL, which is JSON but for doubled template markers.
        let key = Value::parse(&text[..end].replace("$${", "${").replace("%%{", "%{")).ok()?;
        Some((key, &text[end + 1..]))
    })
}

/// The address of the instance with `key`, quoted as Terraform does. A lone instance has the key null.
pub fn with_key(address: &str, key: &Value) -> String {
    match key {
        Value::Null => address.to_owned(),
        Value::String(text) => {
            let escaped: String = text.chars().map(escape).collect();
            format!("{address}[\"{}\"]", escaped.replace("${", "$${").replace("%{", "%%{"))
        }
        index => format!("{address}[{index}]"),
    }
}

fn escape(character: char) -> String {
    // Rust and Go agree on what is printable, except for a combining mark at the start of a text.
    let is_printable = || format!("a{character}").escape_debug().count() == 2;
    match character {
        '"' | '\\' | '\n' | '\r' | '\t' => character.escape_default().to_string(),
        _ if character == '\'' || is_printable() => character.to_string(),
        ..='\u{ffff}' => format!("\\u{:04x}", u32::from(character)),
        _ => format!("\\U{:08x}", u32::from(character)),
    }
}

/// `name` as seen from outside the module at `module`.
pub fn address_in(module: &str, name: impl std::fmt::Display) -> String {
    if module.is_empty() { name.to_string() } else { format!("{module}.{name}") }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Name(String),
    Index(Value),
    /// `[each.key]` or `[count.index]`, until the instance is known.
    OwnKey,
    /// A splat or a computed index.
    Any,
}

impl Step {
    /// The map key or attribute that this step selects.
    pub fn key(&self) -> Option<&str> {
        match self {
            Self::Name(name) => Some(name),
            Self::Index(index) => index.as_str(),
            Self::OwnKey | Self::Any => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reference(pub Vec<Step>);

impl Reference {
    /// Reads `module.a["x"].b[0]`, as far as it is well formed.
    pub fn parse(mut text: &str) -> Self {
        let mut steps = Vec::new();
        while !text.is_empty() {
            if let Some(inside) = text.strip_prefix('[') {
                let Some((index, rest)) = split_key(inside) else { break };
                steps.push(Step::Index(index));
                text = rest;
            } else {
                let (name, rest) = split_name(text.strip_prefix('.').unwrap_or(text));
                steps.push(Step::Name(name.to_owned()));
                text = rest;
            }
        }
        Self(steps)
    }

    pub fn starts_with(&self, names: [&str; 2]) -> bool {
        self.0.iter().take(2).map(Step::key).eq(names.map(Some))
    }
}

/// The address of one instance of a module, such as `module.app["eu"].module.db`. The root's is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ModulePath(pub String);

/// One step of a module's address.
pub struct ModuleStep<'a> {
    pub caller: &'a str,
    pub name: &'a str,
    /// Null for a lone instance.
    pub key: Value,
    /// The address up to and with this step.
    pub address: &'a str,
}

/// The calls that lead to the module at `address`, from the root down.
pub fn module_steps(address: &str) -> impl Iterator<Item = ModuleStep<'_>> {
    let mut caller = "";
    std::iter::from_fn(move || {
        let (name, rest) =
            split_name(address[caller.len()..].trim_start_matches('.').strip_prefix("module.")?);
        let (key, rest) = rest.strip_prefix('[').and_then(split_key).unwrap_or((Value::Null, rest));
        let address = &address[..address.len() - rest.len()];
        Some(ModuleStep { caller: std::mem::replace(&mut caller, address), name, key, address })
    })
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(['.', '[']).unwrap_or(text.len()))
}

/// The prefix of the addresses in this module, with its final dot.
impl fmt::Display for ModulePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { Ok(()) } else { write!(f, "{}.", self.0) }
    }
}
