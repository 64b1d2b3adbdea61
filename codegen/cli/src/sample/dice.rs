//! The source of every choice, and the kind of event that the choices should add up to.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Plausible, with a value in every field.
    Full,
    /// Plausible, with some nulls.
    Usual,
    /// The greatest and longest values.
    Highest,
    /// The least values, and whatever can be null or empty is.
    Lowest,
    /// Any mixture of limits, awkward values and plausible ones.
    Edges,
    /// Plausible, with only what is required.
    Bare,
    /// As few bytes as possible.
    Least,
}

pub struct Dice {
    pub rng: Rng,
    pub style: Style,
    /// How many keys in a row were taken already. The higher it is, the more different values are drawn from.
    pub spread: u32,
}

impl Dice {
    /// Draws a `u32`, so that a seed gives the same on every platform.
    pub fn below(&mut self, count: usize) -> usize {
        self.rng.u32(..count as u32) as usize
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.rng.u8(..)).collect()
    }

    /// One of these, if the style asks for an edge case.
    pub fn edge<T: Clone>(&mut self, highest: T, lowest: T, others: &[T]) -> Option<T> {
        match self.style {
            _ if self.spread > 0 => None,
            Style::Highest => Some(highest),
            Style::Lowest => Some(lowest),
            Style::Edges => match self.below(3 + others.len()) {
                0 => None,
                1 => Some(highest),
                2 => Some(lowest),
                place => Some(others[place - 3].clone()),
            },
            Style::Full | Style::Usual | Style::Bare | Style::Least => None,
        }
    }
}
