//! Each form is read as the time that it names, or refused with a format that reads it.

use ls_time::{DateOrder, Error, TimeReader};

#[test]
fn built_in_forms() {
    for (expected, texts) in [
        (
            "2026-03-10",
            "20260310|20260310.0|2026/3/10|2026.03.10|10.03.2026|10.3.26|10-Mar-26|10 March 2026|Mar 10, 2026|10MAR2026|2026-03-10 00:00:00",
        ),
        ("2026-03-10T09:00:00", "2026031009|202603100900|2026-03-10 9:00|10 Mar 2026 9:00 AM"),
        (
            "2026-03-10T21:30:05",
            "20260310_213005|2026_03_10_21_30_05|10 Mar 2026 21:30:05|20260310213005|10.03.2026, 9:30:05 PM|20260310T213005",
        ),
        (
            "2026-03-10T00:00:00+01:00",
            "2026-03-10 00:00:00+01:00|2026-03-10 00:00:00 +01:00|Tue, 10 Mar 2026 00:00:00 +0100",
        ),
        (
            "2026-03-10T00:00:00+00:00",
            "1773100800|1773100800000|2026-03-10T00:00Z|2026-03-10 00:00:00 UTC",
        ),
        ("2026-W01", "2026W01|2026-W1|2025-12-29/2026-01-04"),
        ("2026-01", "2026/01|01/2026|Jan 2026|January 2026|2026-1"),
        ("2026-Q3", "2026Q3|Q3 2026|2026-Q3"),
        ("17", "17|17.0"),
        ("46091", "46091"),
    ] {
        for text in texts.split('|') {
            assert_eq!(
                TimeReader::new().read(text).map(|time| time.to_string()).as_deref(),
                Ok(expected),
                "{text}"
            );
        }
    }
    for text in [
        "north",
        "2026-02-30",
        "2026-13",
        "1-2",
        "Jan-26",
        "NaN",
        "",
        "2026Q5",
        "2026-03-10 noon",
        "é1",
    ] {
        assert!(matches!(TimeReader::new().read(text), Err(Error::Unknown { .. })), "{text}");
    }
}

#[test]
fn a_number_that_could_be_a_date_is_read_by_each_format_that_is_advised() {
    for (text, expected) in [
        ("2021.10", &["2021-10", "2021-W10", "2021.1"][..]),
        ("2021.40", &["2021-W40", "2021.4"]),
        ("46091.25", &["2026-03-10T06:00:00", "46091.25"]),
    ] {
        let Err(Error::Ambiguous { formats, .. }) = TimeReader::new().read(text) else {
            panic!("{text}")
        };
        let read =
            |format| TimeReader::new().with_format(Some(format)).read(text).unwrap().to_string();
        assert_eq!(Vec::from_iter(formats.iter().copied().map(read)), expected);
    }
}

#[test]
fn stated_patterns() {
    for (format, text, expected) in [
        ("%b-%y", "Jan-26", "2026-01"),
        ("%Y", "2026", "2026"),
        ("%Y/%j", "2026/069", "2026-03-10"),
        ("%Y-%W", "2026-01", "2026-W02"),
        ("%q. Quartal %Y", "4. Quartal 2026", "2026-Q4"),
    ] {
        assert_eq!(
            TimeReader::new().with_format(Some(format)).read(text).unwrap().to_string(),
            expected
        );
    }
    let reader = TimeReader::new().with_format(Some("%d/%m"));
    assert!(matches!(reader.order(&["10/03"]), Err(Error::Format { .. })));
}

#[test]
fn names_are_put_in_order_only_where_that_is_certain() {
    let order = |names: &[&str]| TimeReader::new().order(names);
    assert_eq!(order(&["10", "", "9", "-1"]), Ok(Some(vec![3, 2, 0, 1])));
    assert_eq!(order(&["4/3/2026", "3/14/2026"]), Ok(Some(vec![1, 0])));
    assert_eq!(order(&["2021.10", "2021.09"]), Ok(Some(vec![1, 0])));
    assert_eq!(order(&["500000000", "7"]), Ok(Some(vec![1, 0])));
    assert_eq!(order(&["2026-03-10", "7"]), Ok(None));
    assert!(matches!(order(&["2021.10", "2021.9"]), Err(Error::Ambiguous { .. })));

    let reader = TimeReader::new().with_order(Some(DateOrder::DayFirst));
    assert_eq!(
        reader.describe(&["5/3/2026", "3/4/2026"]).unwrap(),
        "as dates ('5/3/2026' is 2026-03-05)"
    );
}

#[test]
fn a_year_of_two_digits_may_come_first() {
    let names = ["26-01-03", "25-12-29"];
    let advice =
        TimeReader::new().order(&names).unwrap_err().with_advice(|_, value| value.to_owned());
    assert!(advice.ends_with("dmy or ymd"), "{advice}");
    assert_eq!(
        TimeReader::new().with_order(Some(DateOrder::YearFirst)).order(&names),
        Ok(Some(vec![1, 0]))
    );
}

#[test]
fn a_version_is_no_date() {
    assert_eq!(TimeReader::new().elapsed(&["1.2.10", "1.10.11", "2.1.10"]), Ok(None));
}
