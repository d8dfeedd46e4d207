//! The policy that `aws_iam_policy_document` will render from its arguments, with holes where they are unknown.

use crate::value::Value;

#[derive(Debug)]
pub struct Rendered {
    /// The policy, with [`Value::Unknown`] for each hole.
    pub document: Value,
    /// Statements that cannot be seen yet may join those in `document`.
    pub may_gain_statements: bool,
    /// An unseen statement may replace any statement that has a Sid.
    pub may_lose_named_statements: bool,
}

/// Renders the data source's planned arguments. A merged document is JSON text, or an already rendered map.
pub fn render_document(arguments: &Value) -> Rendered {
    let mut merge = Merge { version: "2012-10-17".into(), ..Merge::default() };
    if !arguments.at("version").is_blank() {
        merge.version = arguments.at("version").clone();
    }
    merge.documents(arguments.at("source_json"), arguments.at("source_policy_documents"), false);
    if !arguments.at("policy_id").is_blank() {
        merge.id = arguments.at("policy_id").clone();
    }
    match arguments.at("statement") {
        Value::Unknown => merge.unseen(true),
        blocks => {
            for block in blocks.items() {
                if *block == Value::Unknown { merge.unseen(true) } else { merge.add(statement(block)) }
            }
        }
    }
    merge.documents(&Value::Null, arguments.at("override_policy_documents"), true);
    merge.documents(arguments.at("override_json"), &Value::Null, true);

    let statements = Value::List(merge.statements);
    let mut document = Value::from([("Id", merge.id), ("Statement", statements), ("Version", merge.version)]);
    document.retain(|_, value| !value.is_blank() && !value.is_empty_collection());
    Rendered { document, may_gain_statements: merge.may_gain, may_lose_named_statements: merge.may_lose }
}

#[derive(Default)]
struct Merge {
    version: Value,
    id: Value,
    statements: Vec<Value>,
    place_by_sid: foldhash::HashMap<String, usize>,
    may_gain: bool,
    may_lose: bool,
}

impl Merge {
    fn unseen(&mut self, overrides: bool) {
        self.may_gain = true;
        self.may_lose |= overrides && !self.place_by_sid.is_empty();
    }

    /// A statement replaces an earlier one with the same Sid.
    fn add(&mut self, statement: Value) {
        let end = self.statements.len();
        let place = match statement.at("Sid").as_str() {
            Some(sid) if !sid.is_empty() => *self.place_by_sid.entry(sid.to_owned()).or_insert(end),
            _ => end,
        };
        if place == end { self.statements.push(statement) } else { self.statements[place] = statement }
    }

    fn documents(&mut self, one: &Value, many: &Value, overrides: bool) {
        if *many == Value::Unknown {
            self.unseen(overrides);
        }
        for source in std::iter::once(one).chain(many.items()).filter(|source| !source.is_blank()) {
            let Some(document) = source.document().or_else(|| source.is_map().then(|| source.clone())) else {
                self.unseen(overrides);
                continue;
            };
            if document.at("Version").as_str() > self.version.as_str() && self.version != Value::Unknown {
                self.version = document.at("Version").clone();
            }
            if !document.at("Id").is_blank() {
                self.id = document.at("Id").clone();
            }
            match document.at("Statement") {
                lone @ Value::Map(_) => self.add(lone.clone()),
                statements => statements.items().iter().for_each(|statement| self.add(statement.clone())),
            }
        }
    }
}

fn statement(block: &Value) -> Value {
    let effect = if block.at("effect").is_blank() { "Allow".into() } else { block.at("effect").clone() };
    let mut statement = Value::from([
        ("Action", block.at("actions").clone()),
        ("Condition", conditions(block.at("condition"))),
        ("Effect", effect),
        ("NotAction", block.at("not_actions").clone()),
        ("NotPrincipal", principals(block.at("not_principals"))),
        ("NotResource", with_variables(block.at("not_resources"))),
        ("Principal", principals(block.at("principals"))),
        ("Resource", with_variables(block.at("resources"))),
        ("Sid", block.at("sid").clone()),
    ]);
    statement.retain(|_, value| !value.is_blank() && !value.is_empty_collection());
    statement
}

/// The data source spells the policy variable `${…}` as `&{…}`.
fn with_variables(values: &Value) -> Value {
    match values {
        Value::String(text) => text.replace("&{", "${").into(),
        Value::List(items) => items.iter().map(with_variables).collect(),
        other => other.clone(),
    }
}

/// Adds `values` to the list under `key`. One unknown list makes the joined list unknown.
fn join(map: &mut Value, key: &str, values: &Value) {
    let joined = match (map.at(key), with_variables(values)) {
        (Value::Unknown, _) | (_, Value::Unknown) => Value::Unknown,
        (earlier, added) => earlier.items().iter().chain(added.items()).cloned().collect(),
    };
    map.set(key, joined);
}

fn principals(blocks: &Value) -> Value {
    if *blocks == Value::Unknown {
        return Value::Unknown;
    }
    if let [only] = blocks.items()
        && only.at("type").as_str() == Some("*")
    {
        match only.at("identifiers") {
            identifiers if identifiers.has_unknown() => return Value::Unknown,
            identifiers if identifiers.items() == ["*".into()] => return "*".into(),
            _ => {}
        }
    }
    let mut by_type = Value::Map(Vec::new());
    for block in blocks.items() {
        let Some(kind) = block.at("type").as_str() else { return Value::Unknown };
        join(&mut by_type, kind, block.at("identifiers"));
    }
    by_type
}

fn conditions(blocks: &Value) -> Value {
    if *blocks == Value::Unknown {
        return Value::Unknown;
    }
    let mut by_test = Value::Map(Vec::new());
    for block in blocks.items() {
        let (Some(test), Some(variable)) = (block.at("test").as_str(), block.at("variable").as_str()) else {
            return Value::Unknown;
        };
        let mut by_variable = by_test.get_mut(test).map_or(Value::Map(Vec::new()), std::mem::take);
        join(&mut by_variable, variable, block.at("values"));
        by_test.set(test, by_variable);
    }
    by_test
}
