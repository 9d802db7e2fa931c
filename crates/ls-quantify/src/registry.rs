//! The built-in methods by name, as the command line knows them.

use crate::error::{Error, Result};
use crate::methods::{Acc, Bbse, Cc, Em, Pacc, Pcc, Rlls};
use crate::quantifier::Method;

type Build = fn() -> Box<dyn Method>;

const METHODS: &[(&str, Build)] = &[
    ("cc", || Box::new(Cc::new())),
    ("pcc", || Box::new(Pcc::new())),
    ("acc", || Box::new(Acc::new())),
    ("pacc", || Box::new(Pacc::new())),
    ("bbse-hard", || Box::new(Bbse::hard())),
    ("bbse-soft", || Box::new(Bbse::soft())),
    ("rlls", || Box::new(Rlls::soft())),
    ("rlls-hard", || Box::new(Rlls::hard())),
    ("em", || Box::new(Em::new())),
];

/// The name of every built-in method.
pub fn names() -> impl Iterator<Item = &'static str> {
    METHODS.iter().map(|(name, _)| *name)
}

/// The method of that name, with its default settings.
pub fn method(name: &str) -> Result<Box<dyn Method>> {
    let unknown = || Error::UnknownMethod {
        name: name.to_owned(),
        known: names().collect::<Vec<_>>().join(", "),
    };
    METHODS.iter().find(|(known, _)| *known == name).map(|(_, build)| build()).ok_or_else(unknown)
}
