//! The text form of settings that the registries share: `name:key=value:key=value`.

use std::str::FromStr;

/// A name with its settings, as in `kdey:bandwidth=0.1`, which are taken one by one. Each error is a message for users.
#[derive(Debug)]
pub struct Spec<'a> {
    name: &'a str,
    settings: Vec<(&'a str, &'a str)>,
    asked: Vec<&'static str>,
}

#[allow(clippy::missing_errors_doc, reason = "the type's doc covers them all")]
impl<'a> Spec<'a> {
    /// Splits the text.
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let mut parts = Self::split(text, ':');
        let name = parts.next().unwrap_or_default();
        let setting = |part: &'a str| {
            part.split_once('=').ok_or_else(|| format!("write '{part}' as key=value"))
        };
        Ok(Self {
            name,
            settings: parts.map(setting).collect::<Result<_, _>>()?,
            asked: Vec::new(),
        })
    }

    /// The parts of a text between those marks that are outside brackets.
    pub fn split(text: &str, mark: char) -> impl Iterator<Item = &str> {
        let mut depth = 0;
        let is_cut = move |c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == mark && depth == 0
        };
        text.split(is_cut).map(str::trim)
    }

    /// The part before the settings.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The value of `key`, if it is given.
    pub fn take<T: FromStr>(&mut self, key: &'static str) -> Result<Option<T>, String> {
        self.asked.push(key);
        let Some(position) = self.settings.iter().position(|(given, _)| given.trim() == key) else {
            return Ok(None);
        };
        let value = self.settings.remove(position).1.trim();
        value.parse().map(Some).map_err(|_| format!("{key} cannot be '{value}'"))
    }

    /// Passes the value of `key`, if it is given, to a builder's method.
    pub fn set<B, T: FromStr>(
        &mut self,
        builder: B,
        key: &'static str,
        set: fn(B, T) -> B,
    ) -> Result<B, String> {
        Ok(match self.take(key)? {
            Some(value) => set(builder, value),
            None => builder,
        })
    }

    /// Refuses settings that nothing took.
    pub fn finish(self) -> Result<(), String> {
        match (self.settings.first(), self.asked.join(", ")) {
            (None, _) => Ok(()),
            (Some((key, _)), _) if self.asked.contains(key) => Err(format!("{key} is given twice")),
            (Some(_), known) if known.is_empty() => Err("it has no settings".to_owned()),
            (Some((key, _)), known) => {
                Err(format!("it has no setting '{key}'; its settings are {known}"))
            }
        }
    }
}
