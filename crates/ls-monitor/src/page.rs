//! The verdict, and the page of all periods.

use ls_store::escape;

use crate::alarm::{AlarmKind, percent};
use crate::chart::chart;
use crate::fit::Fit;
use crate::record::Record;

/// More classes or alarms than these are folded away.
const SHOWN_CLASSES: usize = 6;
const SHOWN_ALARMS: usize = 8;

const STYLE: &str = "
body { font: 16px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 1040px; margin: 1.5em auto; padding: 0 1em; overflow-wrap: anywhere }
h1 { font-size: 1.25em; padding: .6em .8em; margin: 0; border-left: 6px solid #009e73; background: #eef8f4 }
h1.alarm { border-color: #d55e00; background: #fdf0e6 } h2 { font-size: 1.1em; margin: 1.4em 0 .2em }
p { color: #555; margin: .3em 0 } ul { padding-left: 1.2em; margin: .3em 0 } summary { cursor: pointer; margin: .6em 0 }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 420px), 1fr)); gap: 1.2em 2em; margin-top: .8em }
figure { margin: 0; display: grid; grid-template-columns: 3.4em minmax(0, 1fr); align-content: end }
figcaption { grid-column: 1 / 3; margin-bottom: .7em } svg { width: 100%; height: 130px; overflow: visible }
.x, .y { display: flex; justify-content: space-between; font-size: 12px; color: #555 } .x { grid-column: 2; margin-top: .4em }
.y { flex-direction: column; text-align: right; padding-right: .6em; margin: -.7em 0 }
svg * { fill: none; vector-effect: non-scaling-stroke; stroke-linejoin: round } .grid { stroke: #e2e2e2 } .band { fill: #0072b22e }
.line { stroke: #0072b2; stroke-width: 2 } .raw { stroke: #8c8c8c } .mark { stroke: #d55e00; stroke-width: 1.5; stroke-dasharray: 4 3 }
";

pub(crate) fn verdict(records: &[Record], has_failed: bool) -> String {
    let Some((latest, earlier)) = records.split_last() else {
        return "There are no rows yet.".to_owned();
    };
    if !latest.alarms.is_empty() {
        let sentences: Vec<&str> =
            latest.alarms.iter().map(|alarm| alarm.message.as_str()).collect();
        return format!("Alarm in {}. {}", latest.name, sentences.join(" "));
    }
    let last = earlier.iter().rfind(|record| !record.alarms.is_empty());
    let past = last.map_or_else(
        || "There has been none so far.".to_owned(),
        |record| format!("The last was in {}.", record.name),
    );
    let doubt = if has_failed {
        " No mix of the holdout's classes explains the rows yet, so doubt the estimates."
    } else {
        ""
    };
    format!("No alarm in {}. {past}{doubt}", latest.name)
}

pub(crate) fn page(fit: &Fit, records: &[Record], verdict: &str) -> String {
    let is_alarmed = records.last().is_some_and(|record| !record.alarms.is_empty());
    let mut body = format!(
        "<h1{}>{}</h1>\n",
        if is_alarmed { " class=\"alarm\"" } else { "" },
        escape(verdict)
    );
    if let Some(latest) = records.last() {
        body += &(shares(fit, records, latest)
            + &performance(records, latest, fit.min_accuracy)
            + &alarms(records));
    }
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n\
         <title>The class mix over time</title>\n<style>{STYLE}</style>\n{body}</html>\n"
    )
}

fn shares(fit: &Fit, records: &[Record], latest: &Record) -> String {
    let names = fit.analyzer.classes().labels();
    let is_about = |record: &Record, class: usize| {
        record.alarms.iter().any(|alarm| alarm.class() == Some(&names[class]))
    };
    let mut classes: Vec<usize> = (0..names.len()).collect();
    if names.len() > SHOWN_CLASSES {
        let last_alarm = |class: usize| records.iter().rposition(|record| is_about(record, class));
        classes.sort_by(|&a, &b| latest.estimate[b].total_cmp(&latest.estimate[a]));
        classes.sort_by_cached_key(|&class| std::cmp::Reverse(last_alarm(class)));
    }
    let figure = |&class: &usize| {
        let point = |record: &Record| {
            [&record.estimate, &record.lower, &record.upper, &record.uncorrected]
                .map(|list| list[class])
        };
        let [share, lower, upper, _] = point(latest).map(percent);
        let title = format!("<b>{}</b> is at {share} ({lower} to {upper})", escape(&names[class]));
        chart(records, &title, point, |record| is_about(record, class))
    };
    format!(
        "<h2>Each class's share</h2>\n<p>Blue is the estimate, with its {}% band. Grey is the classifier's own rate, uncorrected. \
         Dashes mark alarms. There are {} periods, with {} rows.</p>\n{}",
        (1e6 * fit.level).round() / 1e4,
        records.len(),
        records.iter().map(|record| record.rows).sum::<f64>(),
        folded(
            classes.iter().map(figure).collect(),
            SHOWN_CLASSES,
            ["<div class=\"charts\">", "</div>"],
            "classes"
        )
    )
}

fn alarms(records: &[Record]) -> String {
    let all = records
        .iter()
        .rev()
        .flat_map(|record| record.alarms.iter().map(move |alarm| (record, alarm)));
    let items: Vec<String> = all
        .map(|(record, alarm)| {
            format!("<li><b>{}</b> {}</li>\n", escape(&record.name), escape(&alarm.message))
        })
        .collect();
    let list = if items.is_empty() {
        "<p>None so far.</p>\n".to_owned()
    } else {
        folded(items, SHOWN_ALARMS, ["<ul>", "</ul>"], "alarms")
    };
    format!("<h2>Alarms</h2>\n{list}")
}

fn performance(records: &[Record], latest: &Record, minimum: Option<f64>) -> String {
    let point = |record: &Record| {
        let [[own, lower, upper], [corrected, ..]] = record.accuracy;
        [own, lower, upper, corrected]
    };
    let [own, lower, upper, corrected] = point(latest).map(percent);
    let title = format!("<b>Accuracy</b> is about {own} ({lower} to {upper})");
    let minimum =
        minimum.map(|rate| format!(" Dashes mark where it fell below {}.", percent(rate)));
    format!(
        "<h2>The model's accuracy</h2>\n<p>Blue is that of the model as it is deployed, estimated from its scores. Grey is that to \
         expect of the corrected rows, now {corrected}.{}</p>\n<div class=\"charts\">{}</div>\n",
        minimum.unwrap_or_default(),
        chart(records, &title, point, |record| record.has_alarm(AlarmKind::AccuracyFell))
    )
}

fn folded(items: Vec<String>, shown: usize, [open, close]: [&str; 2], what: &str) -> String {
    let (first, rest) = items.split_at(shown.min(items.len()));
    let mut html = format!("{open}\n{}{close}\n", first.concat());
    if !rest.is_empty() {
        html += &format!(
            "<details><summary>{} more {what}</summary>{open}\n{}{close}</details>\n",
            rest.len(),
            rest.concat()
        );
    }
    html
}
