//! Fitted state as named values. The names are the stored format, so fields can change freely.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use ls_core::Prior;
use ls_core::ndarray::{Array2, ArrayRef2};

use crate::error::{Error, Result};

/// What a fitted value has learnt. Each reader checks the shape that it is given to expect, and
/// gives an [`Error`] for a value that is absent or does not fit.
#[derive(Clone, Debug, Default, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize, serde::Serialize))]
pub struct State(BTreeMap<String, Value>);

#[derive(Clone, Debug, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Deserialize, serde::Serialize),
    serde(rename_all = "snake_case")
)]
enum Value {
    Text(String),
    Texts(Vec<String>),
    Word(u64),
    Numbers(#[cfg_attr(feature = "serde", serde(with = "base64_words"))] Vec<u64>),
    Part(State),
    Parts(Vec<State>),
}

/// Writing.
#[allow(missing_docs, reason = "each stores what its name says")]
impl State {
    /// A state that says what kind of value it is of.
    pub fn of_kind(kind: &str) -> Self {
        Self::default().with_text("kind", kind)
    }

    pub fn with_text(self, key: &str, text: &str) -> Self {
        self.with(key, Value::Text(text.to_owned()))
    }

    pub fn with_texts(self, key: &str, texts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(key, Value::Texts(texts.into_iter().map(Into::into).collect()))
    }

    pub fn with_word(self, key: &str, word: u64) -> Self {
        self.with(key, Value::Word(word))
    }

    pub fn with_flag(self, key: &str, flag: bool) -> Self {
        self.with_word(key, flag.into())
    }

    pub fn with_number(self, key: &str, number: f64) -> Self {
        self.with_numbers(key, &[number])
    }

    /// Stores a vector, or a matrix row by row.
    pub fn with_numbers<'a>(self, key: &str, numbers: impl IntoIterator<Item = &'a f64>) -> Self {
        self.with(key, Value::Numbers(numbers.into_iter().map(|number| number.to_bits()).collect()))
    }

    pub fn with_matrix(self, key: &str, matrix: &ArrayRef2<f64>) -> Self {
        self.with_numbers(key, matrix.iter())
    }

    pub fn with_indices(self, key: &str, indices: impl IntoIterator<Item = usize>) -> Self {
        let numbers: Vec<f64> = indices.into_iter().map(|index| index as f64).collect();
        self.with_numbers(key, &numbers)
    }

    pub fn with_part(self, key: &str, part: Self) -> Self {
        self.with(key, Value::Part(part))
    }

    pub fn with_parts(self, key: &str, parts: impl IntoIterator<Item = Self>) -> Self {
        self.with(key, Value::Parts(parts.into_iter().collect()))
    }

    fn with(mut self, key: &str, value: Value) -> Self {
        self.0.insert(key.to_owned(), value);
        self
    }
}

/// Reading.
#[allow(missing_docs, clippy::missing_errors_doc, reason = "the type's doc covers them all")]
impl State {
    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn kind(&self) -> Result<&str> {
        self.text("kind")
    }

    pub fn text(&self, key: &str) -> Result<&str> {
        let Some(Value::Text(text)) = self.0.get(key) else { return Err(Self::damaged(key)) };
        Ok(text)
    }

    pub fn texts(&self, key: &str) -> Result<&[String]> {
        let Some(Value::Texts(texts)) = self.0.get(key) else { return Err(Self::damaged(key)) };
        Ok(texts)
    }

    pub fn word(&self, key: &str) -> Result<u64> {
        let Some(Value::Word(word)) = self.0.get(key) else { return Err(Self::damaged(key)) };
        Ok(*word)
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        Ok(self.word(key)? != 0)
    }

    pub fn number(&self, key: &str) -> Result<f64> {
        Ok(self.vector(key, 1)?[0])
    }

    /// Any number of finite numbers.
    pub fn numbers(&self, key: &str) -> Result<Vec<f64>> {
        let Some(Value::Numbers(words)) = self.0.get(key) else { return Err(Self::damaged(key)) };
        let numbers: Vec<f64> = words.iter().copied().map(f64::from_bits).collect();
        Self::check(key, numbers.iter().all(|number| number.is_finite()))?;
        Ok(numbers)
    }

    pub fn vector(&self, key: &str, len: usize) -> Result<Vec<f64>> {
        let numbers = self.numbers(key)?;
        Self::check(key, numbers.len() == len)?;
        Ok(numbers)
    }

    pub fn prior(&self, key: &str, n_classes: usize) -> Result<Prior> {
        Prior::new(self.vector(key, n_classes)?).map_err(|_| Self::damaged(key))
    }

    pub fn matrix(&self, key: &str, shape: (usize, usize)) -> Result<Array2<f64>> {
        Array2::from_shape_vec(shape, self.numbers(key)?).map_err(|_| Self::damaged(key))
    }

    /// Whole numbers below `end`.
    pub fn indices(&self, key: &str, end: usize) -> Result<Vec<usize>> {
        let numbers = self.numbers(key)?;
        let is_index = |number: &f64| number.fract() == 0.0 && (0.0..end as f64).contains(number);
        Self::check(key, numbers.iter().all(is_index))?;
        Ok(numbers.into_iter().map(|number| number as usize).collect())
    }

    pub fn part(&self, key: &str) -> Result<&Self> {
        let Some(Value::Part(part)) = self.0.get(key) else { return Err(Self::damaged(key)) };
        Ok(part)
    }

    pub fn parts(&self, key: &str) -> Result<&[Self]> {
        let Some(Value::Parts(parts)) = self.0.get(key) else { return Err(Self::damaged(key)) };
        Ok(parts)
    }

    /// Blames the value at `key`, unless `is_sound`.
    pub fn check(key: &str, is_sound: bool) -> Result<()> {
        if is_sound { Ok(()) } else { Err(Self::damaged(key)) }
    }

    pub fn damaged(key: &str) -> Error {
        Error(format!("the file is damaged: its '{key}' is absent, or does not fit the rest"))
    }

    /// The error for a kind of state that a later release brought in.
    pub fn unknown(kind: &str) -> Error {
        Error(format!("the file holds '{kind}', which this labelshift does not know; upgrade it"))
    }

    /// Tells apart different states within one build. It is not stored.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        hasher.finish()
    }
}

/// Little-endian words in Base64: exact, half the size of decimals, and far quicker to read.
#[cfg(feature = "serde")]
mod base64_words {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(
        words: &[u64],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let bytes: Vec<[u8; 8]> = words.iter().map(|word| word.to_le_bytes()).collect();
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes.as_flattened()))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<u64>, D::Error> {
        let bytes =
            BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(Error::custom)?;
        let (words, []) = bytes.as_chunks() else {
            return Err(Error::custom("a number is cut short"));
        };
        Ok(words.iter().copied().map(u64::from_le_bytes).collect())
    }
}
