use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::sync::Arc;

use crate::error::{Error, Result, check_enough_classes};

/// A type that can name a class, such as a string or an integer.
pub trait Label: Clone + Ord + Display {}

impl<T: Clone + Ord + Display> Label for T {}

/// Class names in a stated order: the order of every prior, weight vector and posterior row.
///
/// ```
/// use ls_core::Classes;
///
/// let classes = Classes::from_labels(&["dog", "cat", "dog"])?;
/// assert_eq!(classes.labels(), ["cat", "dog"]);
/// assert_eq!(classes.encode(&["dog", "cat"])?, [1, 0]);
/// # Ok::<(), ls_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Classes<L> {
    labels: Vec<L>,
    indices: BTreeMap<L, usize>,
}

impl<L: Label> Classes<L> {
    /// The given classes, in the given order. There must be two or more, all different.
    ///
    /// # Errors
    ///
    /// [`Error::TooFewClasses`] or [`Error::DuplicateClass`].
    pub fn new(labels: impl IntoIterator<Item = L>) -> Result<Self> {
        let labels: Vec<L> = labels.into_iter().collect();
        check_enough_classes(labels.len())?;
        let mut indices = BTreeMap::new();
        for (index, label) in labels.iter().enumerate() {
            if indices.insert(label.clone(), index).is_some() {
                return Err(Error::DuplicateClass { name: label.to_string() });
            }
        }
        Ok(Self { labels, indices })
    }

    /// The distinct values of `labels`, in ascending order.
    ///
    /// # Errors
    ///
    /// [`Error::TooFewClasses`] unless there are two distinct labels.
    pub fn from_labels(labels: &[L]) -> Result<Self> {
        Self::new(labels.iter().collect::<BTreeSet<_>>().into_iter().cloned())
    }

    /// The number of classes.
    pub fn n_classes(&self) -> usize {
        self.labels.len()
    }

    /// The label of each class, in order.
    pub fn labels(&self) -> &[L] {
        &self.labels
    }

    /// The position of a class.
    pub fn index_of(&self, label: &L) -> Option<usize> {
        self.indices.get(label).copied()
    }

    /// The class index of each label.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownLabel`] for the first that is none of the classes.
    pub fn encode(&self, labels: &[L]) -> Result<Vec<usize>> {
        let index = |(row, label): (usize, &L)| {
            self.index_of(label)
                .ok_or_else(|| Error::UnknownLabel { row, label: label.to_string() })
        };
        labels.iter().enumerate().map(index).collect()
    }

    /// The classes without their label type.
    pub fn ids(&self) -> Vec<ClassId> {
        let id = |(index, label): (usize, &L)| ClassId { index, name: label.to_string().into() };
        self.labels.iter().enumerate().map(id).collect()
    }
}

/// A class as warnings and errors name it: its position, and its label as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassId {
    index: usize,
    name: Arc<str>,
}

impl ClassId {
    /// The position in the class order.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The label as text.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl Display for ClassId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "'{}'", self.name)
    }
}
