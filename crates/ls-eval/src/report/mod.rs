//! An experiment's results for people: tables in three formats, and plots.

mod baselines;
mod document;
mod figures;
mod html;
mod markdown;
mod significance;
mod units;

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

    /// What the marks in the [`summary_table`](Self::summary_table) mean, if it has any.
    pub fn summary_note(&self) -> Option<String> {
        let has_marks = self
            .summary_table()
            .iter()
            .skip(1)
            .flat_map(|row| &row[1..])
            .any(|text| text.ends_with(['*', '†']));
        let reference = self.methods()[self.reference];
        has_marks.then(|| {
            format!("* is significantly worse than {reference}, and † significantly better.")
        })
    }

    /// Each figure as an SVG file, with its name: `ranks.svg`, and for each data set such as `iris-diagonal.svg`.
    pub fn figures(&self) -> Vec<(String, String)> {
        let mut files = Vec::from_iter(
            figures::ranks(self).map(|diagram| ("ranks.svg".to_owned(), diagram.svg())),
        );
        let mut taken = std::collections::HashSet::new();
        for (name, series) in self.datasets() {
            let plain =
                |letter: char| if letter.is_alphanumeric() || letter == '-' { letter } else { '_' };
            let mut stem = String::from_iter(name.chars().take(50).map(plain));
            // Some file systems ignore letter case.
            while !taken.insert(stem.to_lowercase()) {
                stem.push('_');
            }
            for plot in figures::plots(self, &series) {
                files.push((
                    format!("{stem}-{}.svg", plot.0),
                    figures::figure(self, vec![plot]).svg(),
                ));
            }
        }
        files
    }

    /// One self-contained page with the tables and plots.
    pub fn html(&self) -> String {
        html::render(&Document::new(self), self)
    }
}
