//! Requests to stop.

use anyhow::Result;
use gpu_layout::accumulate::Greatest;
use gpu_layout_kernels::Ranks;
use signal_hook::{consts::TERM_SIGNALS, flag};
use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

/// The status that shells give a program which Ctrl-C has ended.
pub const INTERRUPTED: u8 = 130;

pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// Ctrl-C, a hang-up or a batch system's signal asks for a stop. A second Ctrl-C or `SIGTERM` ends the program at once.
    pub fn listen() -> Result<Self> {
        let [asked, terminated] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
        for &signal in TERM_SIGNALS {
            flag::register_conditional_shutdown(signal, INTERRUPTED.into(), terminated.clone())?;
            flag::register(signal, terminated.clone())?;
            flag::register(signal, asked.clone())?;
        }
        #[cfg(unix)]
        for signal in [signal_hook::consts::SIGHUP, signal_hook::consts::SIGUSR1] {
            if !is_ignored(signal) {
                flag::register(signal, asked.clone())?;
            }
        }
        Ok(Self(asked))
    }

    /// Whether any rank has been asked.
    pub fn is_asked(&self, ranks: &Ranks) -> bool {
        ranks.reduce(u8::from(self.0.load(Ordering::Relaxed)), Greatest) != 0
    }
}

/// Whether the program was started with a signal ignored, as by `nohup`.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}
