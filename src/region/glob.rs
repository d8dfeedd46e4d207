//! Patterns with `*`, `?` and policy variables.

use foldhash::HashSet;

use crate::budget::Budget;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Token {
    Character(char),
    AnyCharacter,
    AnyText,
    /// Text that each request fixes, such as `${aws:username}`.
    Variable(Box<str>),
}

impl Token {
    /// The meaning of a character where `*` and `?` are wildcards.
    pub fn wild(character: char) -> Self {
        match character {
            '*' => Self::AnyText,
            '?' => Self::AnyCharacter,
            _ => Self::Character(character),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Glob {
    /// The text before the first wildcard or variable.
    head: String,
    tail: Vec<Token>,
}

impl Glob {
    pub fn literal(text: &str) -> Self {
        Self { head: text.to_owned(), tail: Vec::new() }
    }

    /// With `*` and `?` as wildcards.
    pub fn wild(text: &str) -> Self {
        Self::read(text, Token::wild)
    }

    /// With `*` as the only wildcard.
    pub fn starred(text: &str) -> Self {
        Self::read(text, |it| if it == '*' { Token::AnyText } else { Token::Character(it) })
    }

    /// Reads text in which `token` may give `*` and `?` a meaning.
    pub fn read(text: &str, token: fn(char) -> Token) -> Self {
        let first_wildcard = memchr::memchr2(b'*', b'?', text.as_bytes()).unwrap_or(text.len());
        let (head, rest) = text.split_at(first_wildcard);
        Self::literal(head).then_text(rest, token)
    }

    pub fn then(mut self, token: Token) -> Self {
        match (token, self.tail.last()) {
            (Token::Character(character), None) => self.head.push(character),
            (Token::AnyText, Some(Token::AnyText)) => {}
            (token, _) => self.tail.push(token),
        }
        self
    }

    pub fn then_text(self, text: &str, token: fn(char) -> Token) -> Self {
        text.chars().map(token).fold(self, Self::then)
    }

    pub fn head(&self) -> &str {
        &self.head
    }

    pub fn is_literal(&self) -> bool {
        self.tail.is_empty()
    }

    pub(super) fn is_everything(&self) -> bool {
        self.head.is_empty() && self.tail == [Token::AnyText]
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = &Token> {
        self.tail.iter().filter(|token| matches!(token, Token::Variable(_)))
    }

    pub(super) fn has_variable(&self) -> bool {
        self.variables().next().is_some()
    }

    pub fn matches(&self, text: &str) -> bool {
        self.covers(text, &[])
    }

    /// Whether this matches all that `inner` does, as far as laying one over the other shows.
    pub(super) fn contains(&self, inner: &Self) -> bool {
        self.covers(&inner.head, &inner.tail)
    }

    fn covers(&self, head: &str, tail: &[Token]) -> bool {
        let Some(rest) = head.strip_prefix(&self.head) else { return false };
        match self.tail[..] {
            [] => rest.is_empty() && tail.is_empty(),
            [Token::AnyText] => true,
            _ => lies_over(
                &self.tail,
                &Vec::from_iter(rest.chars().map(Token::Character).chain(tail.to_vec())),
            ),
        }
    }

    /// The tokens, with any text in place of each variable.
    fn loosened(&self) -> Vec<Token> {
        let loosen = |token: &Token| match token {
            Token::Variable(_) => Token::AnyText,
            token => token.clone(),
        };
        self.head.chars().map(Token::Character).chain(self.tail.iter().map(loosen)).collect()
    }

    /// Whether some text matches both, for some values of their variables.
    pub(super) fn may_overlap(&self, other: &Self, budget: &Budget) -> bool {
        if other.is_literal() && !self.has_variable() {
            return self.matches(&other.head);
        }
        Classes::new(other, [self], budget).any(|matching| !matching.is_empty())
    }
}

fn lies_over(outer: &[Token], inner: &[Token]) -> bool {
    let mut pieces = outer.split(|token| *token == Token::AnyText);
    let fits = |piece: &[Token], part: &[Token]| {
        let fits_one = |(outer, inner): (&Token, &Token)| {
            outer == inner || matches!((outer, inner), (Token::AnyCharacter, Token::Character(_)))
        };
        piece.iter().zip(part).all(fits_one)
    };
    let first = pieces.next().unwrap_or_default();
    let Some((start, rest)) = inner.split_at_checked(first.len()) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() && fits(first, start) };
    let Some(middle_length) = rest.len().checked_sub(last.len()) else { return false };
    let (middle, end) = rest.split_at(middle_length);
    let after_pieces = pieces.try_fold(middle, |rest, piece| {
        let at = rest.windows(piece.len()).position(|part| fits(piece, part))?;
        Some(&rest[at + piece.len()..])
    });
    fits(first, start) && fits(last, end) && after_pieces.is_some()
}

/// How far one pattern has been matched.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Cursor {
    pattern: usize,
    position: usize,
}

/// For the texts that one pattern matches, each combination of other patterns that match too, by their indices.
///
/// It reads all texts at once, a character at a time. Two texts that leave the same cursors have the same future.
pub(super) struct Classes<'b> {
    /// The pattern whose texts are read comes first.
    patterns: Vec<Vec<Token>>,
    pending: Vec<Vec<Cursor>>,
    seen: HashSet<Vec<Cursor>>,
    budget: &'b Budget,
}

impl<'b> Classes<'b> {
    pub fn new<'g>(within: &'g Glob, others: impl IntoIterator<Item = &'g Glob>, budget: &'b Budget) -> Self {
        let patterns: Vec<_> = std::iter::once(within).chain(others).map(Glob::loosened).collect();
        let start = (0..patterns.len()).map(|pattern| Cursor { pattern, position: 0 }).collect();
        let mut classes = Self { patterns, pending: Vec::new(), seen: HashSet::default(), budget };
        classes.reach(start);
        classes
    }

    fn token(&self, cursor: Cursor) -> Option<&Token> {
        self.patterns[cursor.pattern].get(cursor.position)
    }

    fn reach(&mut self, mut cursors: Vec<Cursor>) {
        for index in 0..cursors.len() {
            let mut cursor = cursors[index];
            while self.token(cursor) == Some(&Token::AnyText) {
                cursor.position += 1;
                cursors.push(cursor);
            }
        }
        cursors.sort_unstable();
        cursors.dedup();
        if cursors.first().is_some_and(|cursor| cursor.pattern == 0) && self.seen.insert(cursors.clone()) {
            self.pending.push(cursors);
        }
    }

    /// `None` stands for a character that no pattern names here.
    fn read(&mut self, cursors: &[Cursor], character: Option<char>) {
        self.budget.spend(cursors.len());
        let advance = |&cursor: &Cursor| match self.token(cursor)? {
            Token::AnyText => Some(cursor),
            Token::Character(expected) if Some(*expected) != character => None,
            _ => Some(Cursor { position: cursor.position + 1, ..cursor }),
        };
        self.reach(cursors.iter().filter_map(advance).collect());
    }
}

impl Iterator for Classes<'_> {
    type Item = Vec<usize>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.budget.is_spent() {
            let cursors = self.pending.pop()?;
            let named = |&cursor: &Cursor| match self.token(cursor) {
                Some(Token::Character(character)) => Some(*character),
                _ => None,
            };
            let mut characters: Vec<char> = cursors.iter().filter_map(named).collect();
            characters.sort_unstable();
            characters.dedup();
            // The unnamed character is followed first: it is the quickest way to a text that nothing else matches.
            for character in characters.into_iter().map(Some).chain([None]) {
                self.read(&cursors, character);
            }
            let mut matched = cursors.iter().filter(|&&cursor| self.token(cursor).is_none());
            if matched.next().is_some_and(|cursor| cursor.pattern == 0) {
                return Some(matched.map(|cursor| cursor.pattern - 1).collect());
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::{Budget, Classes, Glob};

    #[test]
    fn a_wildcard_lies_over_a_narrower_one_only() {
        for (outer, inner) in
            [("a*", "ab*"), ("a?c", "abc"), ("*b*", "a*b?"), ("a*c*e", "abc*de"), ("a*a", "aa")]
        {
            assert!(Glob::wild(outer).contains(&Glob::wild(inner)), "{outer}");
            assert!(!Glob::wild(inner).contains(&Glob::wild(outer)), "{inner}");
        }
        assert!(!Glob::wild("a?").contains(&Glob::wild("a*")));
        assert!(!Glob::wild("a*a").matches("a"));
    }

    #[test]
    fn every_combination_that_a_text_can_match_is_a_class() {
        let others = ["a", "a?*", "*z", "b*"].map(Glob::wild);
        let classes = BTreeSet::from_iter(Classes::new(&Glob::wild("a*"), &others, &Budget::of(usize::MAX)));
        assert_eq!(classes, BTreeSet::from([vec![0], vec![1], vec![1, 2]]));
    }
}
