//! Time that leaves out a laptop's sleep.

use std::time::{Duration, Instant};

/// The longest that anyone waits between two readings of an [`AwakeClock`].
pub(crate) const SLICE: Duration = Duration::from_millis(250);

/// Whether the monotonic clock runs during sleep differs between systems, and it always runs under
/// SIGSTOP. So a gap far longer than a [`SLICE`] is taken as time during which nothing ran.
#[derive(Debug)]
pub(crate) struct AwakeClock {
    last: Instant,
    elapsed: Duration,
}

impl AwakeClock {
    pub fn start(now: Instant) -> Self {
        Self { last: now, elapsed: Duration::ZERO }
    }

    pub fn read(&mut self, now: Instant) -> Duration {
        self.elapsed += now.saturating_duration_since(self.last).min(2 * SLICE);
        self.last = now;
        self.elapsed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_night_asleep_counts_for_half_a_second() {
        let start = Instant::now();
        let mut clock = AwakeClock::start(start);
        assert_eq!(clock.read(start + SLICE), SLICE);
        let morning = start + Duration::from_secs(8 * 3600);
        assert_eq!(clock.read(morning), 3 * SLICE);
        assert_eq!(clock.read(morning + SLICE), 4 * SLICE);
    }
}
