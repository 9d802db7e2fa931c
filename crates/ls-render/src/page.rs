//! A page that needs no other file.

use crate::text::html;

const STYLE: &str = "
body { font: 16px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 1040px; margin: 1.5em auto; padding: 0 1em }
h1, p, li, figcaption { overflow-wrap: anywhere }
h1 { font-size: 1.4em } h2 { font-size: 1.1em; margin: 1.6em 0 .2em } p { color: #444; margin: .3em 0 .7em }
h1.calm, h1.alarm { font-size: 1.2em; padding: .6em .8em; border-left: 6px solid #009e73; background: #eef8f4 }
h1.alarm { border-color: #d55e00; background: #fdf0e6 }
ul { padding-left: 1.2em; margin: .3em 0 } summary { cursor: pointer; margin: .6em 0 } .wide { overflow-x: auto }
table { border-collapse: collapse; border-block: 2px solid; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: .3em .7em; text-align: right } td { white-space: nowrap } .text { text-align: left } thead th { border-bottom: 1px solid }
figure { margin: 0; break-inside: avoid } svg { max-width: 100%; height: auto }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 420px), 1fr)); gap: 1em 2em; align-items: end }
";

/// A whole page around a `body`, which is HTML.
///
/// The style has these classes: `calm` and `alarm` for a first heading, and `charts` for a grid of figures.
pub fn page(title: &str, body: &str) -> String {
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n\
         <title>{}</title>\n<style>{STYLE}</style>\n{body}</html>\n",
        html(title)
    )
}

/// A list under a heading, as HTML. It is empty if there are no items.
pub fn list(title: &str, items: &[String]) -> String {
    if items.is_empty() {
        return String::new();
    }
    let items: String = items.iter().map(|item| format!("<li>{}</li>\n", html(item))).collect();
    format!("<h2>{}</h2>\n<ul>\n{items}</ul>\n", html(title))
}
