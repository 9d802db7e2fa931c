use crate::text::{html, latex, markdown};

/// A LaTeX table cannot break across pages, so one with more rows than this is written in parts.
const ROWS_ON_A_PAGE: usize = 36;

/// A table, in no format yet.
#[derive(Clone, Debug)]
pub struct Table {
    /// What it shows, with no full stop.
    pub title: String,
    /// Sentences that say how to read it.
    pub caption: String,
    /// The name of each column.
    pub header: Vec<String>,
    /// Each row's name, which is its first cell, and its other cells.
    pub rows: Vec<(String, Vec<Entry>)>,
    /// So many of the first columns are aligned left, and the rest right.
    pub text_columns: usize,
}

/// A cell of a [`Table`].
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// What it says.
    pub text: String,
    /// Whether it stands out.
    pub is_bold: bool,
}

impl From<String> for Entry {
    fn from(text: String) -> Self {
        Self { text, is_bold: false }
    }
}

impl Table {
    /// The table under a heading of the second level.
    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let header = line(self.header.iter().map(|name| markdown(name)).collect());
        let rule = line(self.aligned("---", "--:").map(str::to_owned).collect());
        let rows: String = self.cells(markdown, ["**", "**"]).map(line).collect();
        format!(
            "## {}\n\n{}\n\n{header}{rule}{rows}",
            markdown(&self.title),
            markdown(&self.caption)
        )
    }

    /// A `table` environment, or several if it is long. It needs the `booktabs` package.
    pub fn latex(&self) -> String {
        let line = |cells: Vec<String>| format!("    {} \\\\\n", cells.join(" & "));
        let header = line(self.header.iter().map(|name| latex(name)).collect());
        let columns: String = self.aligned("l", "r").collect();
        let rows = Vec::from_iter(self.cells(latex, ["\\textbf{", "}"]).map(line));
        let part = |(index, rows): (usize, &[String])| {
            let caption = match index {
                0 => format!("{}. {}", self.title, self.caption),
                _ => format!("{}, continued.", self.title),
            };
            format!(
                "\\begin{{table}}\n  \\centering\n  \\caption{{{}}}\n  \\begin{{tabular}}{{{columns}}}\n    \\toprule\n\
                 {header}    \\midrule\n{}    \\bottomrule\n  \\end{{tabular}}\n\\end{{table}}\n",
                latex(&caption),
                rows.concat()
            )
        };
        // Where each name has as many rows as the first, none is split.
        let of_one_name = self.rows.chunk_by(|a, b| a.0 == b.0).next().map_or(1, <[_]>::len);
        let size = ROWS_ON_A_PAGE - ROWS_ON_A_PAGE % of_one_name.min(ROWS_ON_A_PAGE);
        Vec::from_iter(rows.chunks(size).enumerate().map(part)).join("\\clearpage\n")
    }

    /// The table under a heading of the second level, for a [`page`](crate::page).
    pub fn html(&self) -> String {
        let line = |tag: &str, cells: Vec<String>| {
            let classes = self.aligned(" class=\"text\"", "");
            let cells = cells
                .iter()
                .zip(classes)
                .map(|(cell, class)| format!("<{tag}{class}>{cell}</{tag}>"));
            format!("<tr>{}</tr>\n", cells.collect::<String>())
        };
        format!(
            "<h2>{}</h2>\n<p>{}</p>\n<div class=\"wide\"><table>\n<thead>{}</thead>\n<tbody>\n{}</tbody>\n</table></div>\n",
            html(&self.title),
            html(&self.caption),
            line("th", self.header.iter().map(|name| html(name)).collect()),
            self.cells(html, ["<b>", "</b>"]).map(|cells| line("td", cells)).collect::<String>()
        )
    }

    fn aligned<'a>(&self, left: &'a str, right: &'a str) -> impl Iterator<Item = &'a str> {
        (0..self.header.len())
            .map(move |column| if column < self.text_columns { left } else { right })
    }

    /// Each row's cells in a format, which marks bold text with `open` and `close`.
    fn cells(
        &self,
        escape: fn(&str) -> String,
        [open, close]: [&str; 2],
    ) -> impl Iterator<Item = Vec<String>> {
        let cell = move |entry: &Entry| match entry.is_bold {
            true => format!("{open}{}{close}", escape(&entry.text)),
            false => escape(&entry.text),
        };
        self.rows.iter().map(move |(name, entries)| {
            [escape(name)].into_iter().chain(entries.iter().map(cell)).collect()
        })
    }
}
