//! An experiment's results for people: tables in three formats, and plots.

mod baselines;
mod document;
mod figures;
mod html;
mod markdown;

use ls_render::Table;

use crate::results::Results;
use document::Document;

impl Results {
    /// The first table of the reports, as plain text: a header, each data set's mean errors, and
    /// the mean ranks.
    pub fn summary_table(&self) -> Vec<Vec<String>> {
        document::plain_means(self)
    }

    /// The tables, warnings and settings in Markdown.
    pub fn markdown(&self) -> String {
        markdown::render(&Document::new(self))
    }

    /// The tables in LaTeX. They need the `booktabs` package.
    pub fn latex(&self) -> String {
        Vec::from_iter(Document::new(self).tables.iter().map(Table::latex)).join("\n")
    }

    /// One self-contained page with the tables and plots.
    pub fn html(&self) -> String {
        html::render(&Document::new(self), self)
    }
}
