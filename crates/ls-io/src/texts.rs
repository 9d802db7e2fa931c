//! Many short texts in one string.

/// Each text is followed by one byte of filler, as a cell is by its separator.
#[derive(Clone, Debug, Default)]
pub(crate) struct Texts {
    pub(crate) joined: String,
    pub(crate) ends: Vec<usize>,
}

impl Texts {
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> &str {
        &self.joined[self.span(index)]
    }

    #[inline]
    pub(crate) fn span(&self, index: usize) -> std::ops::Range<usize> {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous] + 1)..self.ends[index]
    }

    pub(crate) fn push(&mut self, text: &str) {
        self.joined.push_str(text);
        self.ends.push(self.joined.len());
        self.joined.push(',');
    }
}
