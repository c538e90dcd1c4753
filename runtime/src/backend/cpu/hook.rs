//! The panic hook that notes where a kernel panicked, which a caught panic does not say.

use super::tasks;
use parking_lot::Mutex;
use std::{
    cell::RefCell,
    panic,
    sync::atomic::{AtomicU8, Ordering},
};

thread_local! {
    static LOCATION: RefCell<(String, u32)> = const { RefCell::new((String::new(), 0)) };
}

static STATE: AtomicU8 = AtomicU8::new(ABSENT);
const ABSENT: u8 = 0;
const INSTALLING: u8 = 1;
const PRESENT: u8 = 2;

/// Lives inside the hook. `panic::set_hook` drops the hook that it replaces, and this is how we hear of it.
struct Presence;

impl Drop for Presence {
    fn drop(&mut self) {
        STATE.store(ABSENT, Ordering::Release);
    }
}

/// Chains a hook that is silent inside kernels and leaves every other panic to the hook before it. It does so again
/// whenever the program has replaced that hook.
pub(super) fn install() {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let is_present = || STATE.load(Ordering::Acquire) == PRESENT;
    // The hook cannot be changed during a panic, as when a destructor launches a kernel.
    if is_present() || std::thread::panicking() {
        return;
    }
    let _turn = ONE_AT_A_TIME.lock();
    if is_present() {
        return;
    }
    STATE.store(INSTALLING, Ordering::Release);
    let (outer, presence) = (panic::take_hook(), Presence);
    panic::set_hook(Box::new(move |info| {
        let _captured = &presence;
        match info.location() {
            Some(at) if cfg!(panic = "unwind") && tasks::is_in_kernel() => {
                LOCATION.set((at.file().into(), at.line()))
            }
            _ => outer(info),
        }
    }));
    // Another thread may have replaced the hook already, and then it stays absent until the next launch.
    _ = STATE.compare_exchange(INSTALLING, PRESENT, Ordering::AcqRel, Ordering::Acquire);
}

/// The file and line of this thread's last panic in a kernel. They are empty and 0 if the hook was not called.
pub(super) fn take_location() -> (String, u32) {
    LOCATION.take()
}
