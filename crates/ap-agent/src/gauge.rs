//! Measures how full the model's window is, and how much of it each kind of content may take.

/// This is assumed when a server states no window. If it is too large, the first overflow corrects
/// it.
const ASSUMED_WINDOW: u64 = 128_000;
/// Past this size, answers get worse and cost more, however large the window is.
const LARGEST_USEFUL_HISTORY: u64 = 250_000;

/// Sizes are in tokens as the server counts them, except where a method says that they are
/// estimated.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Gauge {
    pub known_window: Option<u64>,
    /// This is the server's token count divided by our estimate, for the last request.
    ratio: f64,
    /// After a reduction that gained nothing, the next waits until the history is this large.
    pub patient_until: u64,
}

impl Gauge {
    pub fn new(known_window: Option<u64>) -> Self {
        Self { known_window, ratio: 1.0, patient_until: 0 }
    }

    pub fn settle_window(&mut self, stated: Option<u64>) {
        self.known_window = Some(stated.unwrap_or(ASSUMED_WINDOW));
    }

    pub fn window(&self) -> u64 {
        self.known_window.unwrap_or(ASSUMED_WINDOW)
    }

    pub fn size(&self, estimated: u64) -> u64 {
        (estimated as f64 * self.ratio) as u64
    }

    /// A count far below the estimate comes from a server that drops messages or counts nothing.
    pub fn calibrate(&mut self, estimated: u64, counted: u64) {
        self.ratio = (counted as f64 / estimated.max(1) as f64).clamp(0.8, 8.0);
    }

    /// Shrinks the window below a request that the server refused, even if its numbers say it
    /// should fit.
    pub fn overflowed(&mut self, estimated: u64, counted: Option<u64>, window: Option<u64>) {
        self.known_window = window.or(self.known_window);
        if let Some(counted) = counted {
            self.calibrate(estimated, counted);
        }
        self.known_window = Some(self.window().min(self.size(estimated)));
        self.patient_until = 0;
    }

    /// The largest request that leaves room for a reply.
    pub fn ceiling(&self) -> u64 {
        self.window() - (self.window() / 10).min(32_000)
    }

    pub fn trigger(&self) -> u64 {
        (self.window() / 5 * 4).min(LARGEST_USEFUL_HISTORY)
    }

    /// Returns the size to shorten the history to. Each edit empties the provider's cache, so it
    /// frees a lot.
    pub fn target(&self, floor: u64) -> u64 {
        floor + self.trigger().saturating_sub(floor) / 3
    }

    /// Returns the usable window divided by `parts`, in estimated tokens.
    pub fn share(&self, parts: u64) -> u64 {
        (self.trigger() as f64 / self.ratio.max(1.0)) as u64 / parts
    }

    /// What each result of one turn's calls may take, in estimated tokens.
    pub fn result_budget(&self, calls: usize) -> u64 {
        self.share(10).min(12_000).min(self.share(5) / calls.max(1) as u64).max(150)
    }
}
