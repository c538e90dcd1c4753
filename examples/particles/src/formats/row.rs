//! One line of a file as words, with errors that name the line.

use anyhow::{Error, Result, anyhow};
use std::{fmt::Display, str::FromStr};

pub struct Row<'a> {
    pub number: usize,
    pub words: Vec<&'a str>,
    /// What followed a `#`.
    pub comment: &'a str,
}

impl<'a> Row<'a> {
    /// `index` counts lines from 0.
    pub fn new(index: usize, line: &'a str) -> Self {
        let (content, comment) = line.split_once('#').unwrap_or((line, ""));
        Self { number: index + 1, words: content.split_whitespace().collect(), comment: comment.trim() }
    }

    pub fn without(&self, word: &str) -> Self {
        Self {
            words: Vec::from_iter(self.words.iter().copied().filter(|own| !own.eq_ignore_ascii_case(word))),
            ..*self
        }
    }

    pub fn has_number(&self) -> bool {
        self.words.iter().any(|word| word.parse::<f64>().is_ok())
    }

    pub fn error(&self, message: impl Display) -> Error {
        anyhow!("line {}: {message}", self.number)
    }

    pub fn require(&self, condition: bool, message: impl FnOnce() -> String) -> Result<()> {
        if condition { Ok(()) } else { Err(self.error(message())) }
    }

    fn parse<T: FromStr>(&self, position: usize, what: &str, accept: impl Fn(&T) -> bool) -> Result<T> {
        let word = self
            .words
            .get(position)
            .ok_or_else(|| self.error(format!("the line ends where {what} should be")))?;
        word.parse().ok().filter(accept).ok_or_else(|| self.error(format!("expected {what}, found `{word}`")))
    }

    pub fn integer<T: FromStr>(&self, position: usize, what: &str) -> Result<T> {
        self.parse(position, what, |_| true)
    }

    pub fn number(&self, position: usize) -> Result<f64> {
        self.parse(position, "a finite number", |value: &f64| value.is_finite())
    }

    pub fn positive(&self, position: usize, what: &str) -> Result<f64> {
        self.parse(position, &format!("{what} above zero"), |value: &f64| value.is_finite() && *value > 0.0)
    }

    pub fn vector(&self, position: usize) -> Result<[f64; 3]> {
        Ok([self.number(position)?, self.number(position + 1)?, self.number(position + 2)?])
    }

    /// A type's number, counted from 0 where files count from 1.
    pub fn kind(&self, position: usize, kinds: usize) -> Result<usize> {
        let kind: usize = self.integer(position, "an atom type")?;
        self.require((1..=kinds).contains(&kind), || {
            format!("atom type {kind} is not between 1 and {kinds}")
        })?;
        Ok(kind - 1)
    }
}
