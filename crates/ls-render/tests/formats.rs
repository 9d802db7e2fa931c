//! Users' text stays text, and every figure is drawn within its edges.

use ls_render::{Axis, Chart, Figure, Mark, Table};

const AWKWARD: &str = "<b>a|b</b> & 5%_*\n\\x";

fn table(n_rows: usize) -> Table {
    let rows = vec![(AWKWARD.to_owned(), vec![AWKWARD.to_owned().into()]); n_rows];
    Table {
        title: AWKWARD.into(),
        caption: AWKWARD.into(),
        header: vec![AWKWARD.into(); 2],
        rows,
        text_columns: 1,
    }
}

#[test]
fn each_part_of_a_table_is_escaped() {
    assert_eq!(table(1).html().matches(r"&lt;b&gt;a|b&lt;/b&gt; &amp; 5%_* \x").count(), 6);
    assert_eq!(table(1).markdown().matches(r"&lt;b\>a\|b&lt;/b\> &amp; 5%\_\* \\x").count(), 6);
    assert_eq!(table(1).latex().matches(r"\& 5\%\_{*} \textbackslash{}x").count(), 6);
}

#[test]
fn a_long_latex_table_keeps_every_row_on_some_page() {
    let latex = table(100).latex();
    assert_eq!(latex.matches(r"\begin{table}").count(), 3);
    assert_eq!(latex.matches("\\\\\n").count(), 100 + 3);
}

#[test]
fn an_axis_has_room_for_any_values() {
    for values in [&[][..], &[0.0], &[1.0], &[0.3, 0.3], &[1e-7, 3e-7], &[0.0, 1.0], &[0.999, 1.0]]
    {
        let [low, high] = Axis::percent(values.iter().copied()).ends();
        assert!(0.0 <= low && low < high && high <= 1.0, "{values:?}: {low} {high}");
        assert!(values.iter().all(|value| (low - 1e-12..=high + 1e-12).contains(value)));
    }
    assert_eq!(Axis::numbers([-0.012, 0.031, f64::NAN]).ends(), [-0.02, 0.04]);
}

#[test]
fn a_figure_escapes_its_text_and_shows_only_the_dates_that_fit() {
    let days = (0..365).map(|day| (f64::from(day), format!("day {day}"))).collect();
    let chart = Chart {
        title: AWKWARD.into(),
        x: Axis::sequence(days).titled(AWKWARD),
        y: Axis::named([AWKWARD]),
        marks: vec![Mark::Points(0, vec![(3.0, 0.0)])],
    };
    let svg =
        Figure::new(vec![chart], (400.0, 200.0)).with_legend([AWKWARD]).with_note(AWKWARD).svg();
    assert!(!svg.contains("<b>") && svg.matches("&lt;b&gt;").count() == 5);
    assert!((4..10).contains(&svg.matches(">day ").count()));
}
