//! Documents that are not JSON: DMS connection attributes and Amazon MQ's XML.

use foldhash::HashSet;
use roxmltree::{Document, Node, NodeType};

use crate::value::Value;

/// The XML parser recurses. Broker configurations nest about ten levels.
const MAX_XML_DEPTH: usize = 100;

/// The sorted `key=value` settings, unless a key repeats or a value seems to hold a semicolon of its own.
pub fn dms_attributes(text: &str) -> Option<Value> {
    let mut settings: Vec<&str> =
        text.split(';').map(str::trim_start).filter(|part| !part.is_empty()).collect();
    let mut keys = HashSet::default();
    for setting in &settings {
        let (key, value) = setting.split_once('=')?;
        let is_cut = ['"', '\''].iter().any(|quote| value.matches(*quote).count() % 2 == 1);
        if is_cut || key.contains(char::is_whitespace) || !keys.insert(key.to_ascii_lowercase()) {
            return None;
        }
    }
    settings.sort_unstable();
    Some(settings.into_iter().collect())
}

/// The document with one node on each line. Comments, the declaration and text are kept exactly.
pub fn xml(text: &str, sorts_attributes: bool) -> Option<String> {
    let text = text.trim();
    if may_nest_too_deep(text) {
        return None;
    }
    let document = Document::parse(text).ok()?;
    let mut lines = Vec::new();
    if let Some((declaration, _)) = text.strip_prefix("<?xml").and_then(|rest| rest.split_once("?>")) {
        lines.push(format!("<?xml {}?>", declaration.split_whitespace().collect::<Vec<_>>().join(" ")));
    }
    let keeps_space = text.contains("xml:space");
    let mut writer = XmlWriter { lines, sorts_attributes, keeps_space };
    document.root().children().for_each(|node| writer.node(node, 0));
    Some(writer.lines.join("\n"))
}

pub fn same_xml_but_for_attribute_order(before: &Value, after: &Value) -> bool {
    let sorted = |value: &Value| xml(value.as_str()?, true);
    sorted(before).is_some_and(|before| Some(before) == sorted(after))
}

/// Counts open tags, passing over the comments, character data and quoted values that could feign a close.
fn may_nest_too_deep(text: &str) -> bool {
    let (mut rest, mut depth) = (text, 0usize);
    while let Some((_, tag)) = rest.split_once('<') {
        let sections = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")];
        if let Some((inside, end)) =
            sections.iter().find_map(|(start, end)| Some((tag.strip_prefix(start)?, end)))
        {
            rest = inside.split_once(end).map_or("", |(_, rest)| rest);
            continue;
        }
        let mut quote = None;
        let end = tag.find(|c| {
            if quote == Some(c) {
                quote = None;
            } else if quote.is_none() && matches!(c, '"' | '\'') {
                quote = Some(c);
            }
            quote.is_none() && c == '>'
        });
        let (tag, after) = tag.split_at(end.unwrap_or(tag.len()));
        depth = if tag.starts_with('/') {
            depth.saturating_sub(1)
        } else {
            depth + usize::from(!tag.ends_with('/'))
        };
        if depth > MAX_XML_DEPTH {
            return true;
        }
        rest = after;
    }
    false
}

struct XmlWriter {
    lines: Vec<String>,
    sorts_attributes: bool,
    keeps_space: bool,
}

impl XmlWriter {
    fn node(&mut self, node: Node<'_, '_>, depth: usize) {
        let source = &node.document().input_text()[node.range()];
        let indent = "  ".repeat(depth);
        match node.node_type() {
            NodeType::Element => {
                let name = source[1..].split([' ', '\t', '\r', '\n', '/', '>']).next().unwrap_or_default();
                self.lines.push(format!("{indent}<{name}{}>", self.attributes(node)));
                node.children().for_each(|child| self.node(child, depth + 1));
                self.lines.push(format!("{indent}</{name}>"));
            }
            NodeType::Text => {
                let text = node.text().unwrap_or_default();
                if self.keeps_space || !text.trim_ascii().is_empty() {
                    self.lines.push(format!("{indent}{}", Value::from(text)));
                }
            }
            _ => self.lines.push(format!("{indent}{source}")),
        }
    }

    fn attributes(&self, node: Node<'_, '_>) -> String {
        let inherited: Vec<_> = node.parent().iter().flat_map(Node::namespaces).collect();
        let declared =
            node.namespaces().filter(|namespace| !inherited.contains(namespace)).map(|namespace| {
                let prefix = namespace.name().map(|name| format!(":{name}")).unwrap_or_default();
                format!(" xmlns{prefix}={}", Value::from(namespace.uri()))
            });
        let set = node.attributes().map(|attribute| {
            let source = &node.document().input_text()[attribute.range()];
            let name = source.split('=').next().unwrap_or_default().trim_end();
            format!(" {name}={}", Value::from(attribute.value()))
        });
        let mut attributes: Vec<String> = declared.chain(set).collect();
        if self.sorts_attributes {
            attributes.sort_unstable();
        }
        attributes.concat()
    }
}
