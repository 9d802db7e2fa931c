//! The verdict, and the page of all periods.

use ls_render::html;

use crate::alarm::{AlarmKind, percent};
use crate::chart::chart;
use crate::fit::Fit;
use crate::record::Record;

/// More classes or alarms than these are folded away.
const SHOWN_CLASSES: usize = 6;
const SHOWN_ALARMS: usize = 8;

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
    let alarms = earlier.iter().flat_map(|record| &record.alarms);
    let doubt = match alarms.rev().find(|alarm| alarm.kind == AlarmKind::AssumptionFailed) {
        Some(alarm) if has_failed => {
            format!(
                " The rows are still unlike any mix of the holdout's classes, as they have been since about {}, so the shares and the accuracy may be far off.",
                alarm.start
            )
        }
        _ => String::new(),
    };
    format!("No alarm in {}. {past}{doubt}", latest.name)
}

pub(crate) fn page(fit: &Fit, records: &[Record], has_failed: bool) -> String {
    let is_alarmed = has_failed || records.last().is_some_and(|record| !record.alarms.is_empty());
    let class = if is_alarmed { "alarm" } else { "calm" };
    let mut body = format!("<h1 class=\"{class}\">{}</h1>\n", html(&verdict(records, has_failed)));
    if let Some(latest) = records.last() {
        body += &(shares(fit, records, latest)
            + &performance(records, latest, fit.min_accuracy)
            + &alarms(records));
    }
    ls_render::page("The class mix over time", &body)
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
        let title = format!("<b>{}</b> is at {share} ({lower} to {upper})", html(&names[class]));
        chart(records, &title, point, |record| {
            is_about(record, class) || record.has_alarm(AlarmKind::AssumptionFailed)
        })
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
            format!("<li><b>{}</b> {}</li>\n", html(&record.name), html(&alarm.message))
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
        "<h2>The model's accuracy</h2>\n<p>Blue is that of the model as it is deployed, estimated from its scores. Grey is the accuracy \
         that correcting the rows should give, now {corrected}.{}</p>\n<div class=\"charts\">{}</div>\n",
        minimum.unwrap_or_default(),
        chart(records, &title, point, |record| record.has_alarm(AlarmKind::AccuracyFell))
    )
}

fn folded(items: Vec<String>, shown: usize, [open, close]: [&str; 2], what: &str) -> String {
    let (first, rest) = items.split_at(shown.min(items.len()));
    let mut text = format!("{open}\n{}{close}\n", first.concat());
    if !rest.is_empty() {
        text += &format!(
            "<details><summary>{} more {what}</summary>{open}\n{}{close}</details>\n",
            rest.len(),
            rest.concat()
        );
    }
    text
}
