//! Named places at which a test can make the runner die. Release builds have none.

/// Exits at once, with no clean-up, if `AP_CRASH_AT` is `NAME`, or `NAME:N` on the Nth pass.
pub fn point(name: &str) {
    use std::sync::atomic::{AtomicU32, Ordering};
    static PASSES: AtomicU32 = AtomicU32::new(0);

    if !cfg!(debug_assertions) {
        return;
    }
    let Ok(chosen) = std::env::var("AP_CRASH_AT") else { return };
    let (chosen, pass) = chosen.split_once(':').unwrap_or((&chosen, "1"));
    if chosen == name && pass.parse() == Ok(PASSES.fetch_add(1, Ordering::Relaxed) + 1) {
        std::process::exit(137);
    }
}
