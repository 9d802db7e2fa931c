#![doc = include_str!("../README.md")]

mod axis;
mod chart;
mod figure;
mod page;
mod svg;
mod table;
mod text;

pub use axis::Axis;
pub use chart::{Chart, Mark};
pub use figure::Figure;
pub use page::{list, page};
pub use table::{Entry, Table};
pub use text::{html, latex, markdown};
