//! What can be told without a plan about a value that is not known.

use std::rc::Rc;

use super::{Clue, Evaluator, Shape, Unknown};
use crate::text::Pattern;

/// A value with more possibilities than this counts as unknown.
const MAX_CHOICES: usize = 2048;

impl Shape {
    pub fn with_clue(clue: Clue) -> Self {
        Self::Unknown(Rc::new(Unknown { fragments: Vec::new(), clue }))
    }

    pub fn one_of(choices: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Vec::new();
        choices.into_iter().for_each(|choice| all.extend_from_slice(choice.choices()));
        match all.len() {
            1 => all.remove(0),
            0..=MAX_CHOICES => Self::with_clue(Clue::OneOf(all)),
            _ => Self::unknown(),
        }
    }

    pub fn of_pattern(text: Pattern) -> Self {
        text.as_known().map(Self::text).unwrap_or_else(|| Self::with_clue(Clue::Text(text)))
    }

    pub fn clue(&self) -> &Clue {
        if let Self::Unknown(unknown) = self { &unknown.clue } else { &Clue::Nothing }
    }

    /// The values that it may have.
    pub fn choices(&self) -> &[Self] {
        if let Clue::OneOf(choices) = self.clue() { choices } else { std::slice::from_ref(self) }
    }

    /// What is known of it as a string.
    pub fn pattern(&self) -> Pattern {
        match self.clue() {
            Clue::Text(text) => text.clone(),
            _ => self.as_text().map_or_else(Pattern::unknown, Pattern::from),
        }
    }

    /// The paths that it may spell, with forward slashes.
    pub fn paths(&self) -> impl Iterator<Item = Pattern> {
        self.choices().iter().map(|path| path.pattern().map(|piece| piece.replace('\\', "/").into()))
    }
}

impl Evaluator<'_> {
    /// The text that `parts` make end to end, for every choice in each of them.
    pub(super) fn possible_texts(&self, parts: &[Shape]) -> Shape {
        let mut texts = vec![Pattern::from("")];
        for part in parts {
            let mut ends: Vec<_> = part.choices().iter().map(Shape::pattern).collect();
            let size = texts.iter().chain(&ends).flat_map(Pattern::pieces).map(|piece| piece.len() + 1).sum();
            if texts.len() * ends.len() > MAX_CHOICES || !self.spend(size) {
                ends = vec![Pattern::unknown()];
            }
            let joined = texts.iter().flat_map(|start| ends.iter().map(|end| start.clone().and(end.clone())));
            texts = joined.collect();
        }
        Shape::one_of(texts.into_iter().map(Shape::of_pattern))
    }
}
