//! Moments, in the user's time zone. Lengths of time are in [`ap_view::words`].

use ap_view::words;
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// `14:05:09`
pub fn clock(time: Timestamp) -> String {
    local(time, "%H:%M:%S")
}

/// `2027-01-02 14:05:09`
pub fn date_and_clock(time: Timestamp) -> String {
    local(time, "%Y-%m-%d %H:%M:%S")
}

/// `in 2h 10m, at Sat 16:15`
pub fn countdown(now: Timestamp, until: Timestamp) -> String {
    format!("in {}, at {}", words::between(now, until), local(until, "%a %H:%M"))
}

fn local(time: Timestamp, format: &str) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}
