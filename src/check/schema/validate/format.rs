//! The formats on which we differ from the crate.

use std::sync::LazyLock;

use jsonschema::formats::{is_valid_datetime, is_valid_time, is_valid_uuid};
use regex::Regex;

use super::Leniency;

type Check = fn(&str) -> bool;

pub fn own_checks(leniency: Leniency) -> Vec<(&'static str, Check)> {
    let mut checks: Vec<(&str, Check)> = vec![
        ("duration", is_duration),
        // Pydantic's names for a UUID of one version.
        ("uuid1", is_uuid::<b'1'>),
        ("uuid3", is_uuid::<b'3'>),
        ("uuid4", is_uuid::<b'4'>),
        ("uuid5", is_uuid::<b'5'>),
        ("uuid6", is_uuid::<b'6'>),
        ("uuid7", is_uuid::<b'7'>),
        ("uuid8", is_uuid::<b'8'>),
    ];
    if leniency.includes(Leniency::LOCAL_TIMES) {
        checks.push(("date-time", |text| is_valid_datetime(text) || lacks_only_timezone("date-time", text)));
        checks.push(("time", |text| is_valid_time(text) || lacks_only_timezone("time", text)));
    }
    checks
}

pub fn lacks_only_timezone(format: &str, text: &str) -> bool {
    match format {
        "date-time" => is_valid_datetime(&[text, "Z"].concat()),
        "time" => is_valid_time(&[text, "Z"].concat()),
        _ => false,
    }
}

fn is_uuid<const VERSION: u8>(text: &str) -> bool {
    is_valid_uuid(text) && text.as_bytes().get(14) == Some(&VERSION)
}

/// ISO 8601 rather than the subset in RFC 3339, which refuses `PT1.5S`, `P1Y35D` and `-P1D`, all
/// of which Pydantic writes.
fn is_duration(text: &str) -> bool {
    static DURATION: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"^[-+]?P(#W|(#Y)?(#M)?(#D)?(T(#H)?(#M)?(#S)?)?)$".replace('#', "[0-9]+([.,][0-9]+)?");
        Regex::new(&pattern).expect("a valid pattern")
    });
    !text.ends_with(['P', 'T']) && DURATION.is_match(text)
}
