//! The profile of a whole program, which environment variables ask for.

use super::{Profile, nvtx, rate, tally::Tally, watch};
use crate::{Result, Stream, backend::Place};
use parking_lot::Mutex;
use std::{
    collections::HashMap,
    env,
    ffi::{OsString, c_int},
    io::{self, Write},
    path::{self, PathBuf},
    sync::{Arc, LazyLock},
};

const PROFILE_VARIABLE: &str = "GPU_LAYOUT_PROFILE";
const NVTX_VARIABLE: &str = "GPU_LAYOUT_NVTX";

struct Request {
    /// Where the trace goes, if there is to be one.
    file: Option<PathBuf>,
    tally: Arc<Mutex<Tally>>,
    /// The bytes that each device copies in a second.
    rates: Mutex<HashMap<Place, Option<f64>>>,
}

static REQUEST: LazyLock<Option<Request>> = LazyLock::new(|| {
    if setting(NVTX_VARIABLE).is_some() {
        match nvtx::turn_on() {
            Ok(()) => watch::watch_all(),
            Err(error) => say(format_args!(
                "{NVTX_VARIABLE} needs the CUDA toolkit's libraries in LD_LIBRARY_PATH: {error}"
            )),
        }
    }
    let setting = setting(PROFILE_VARIABLE)?;
    watch::watch_all();
    // The program may change its directory before it ends.
    let file = (setting != "1").then(|| path::absolute(&setting).unwrap_or(setting.into()));
    let tally = if file.is_some() { Tally::tracing() } else { Tally::default() };
    Some(Request { file, tally: Arc::new(Mutex::new(tally)), rates: Mutex::default() })
});

fn setting(variable: &str) -> Option<OsString> {
    env::var_os(variable).filter(|value| !value.is_empty() && value != "0")
}

/// A closed standard error is no reason to panic.
fn say(text: impl std::fmt::Display) {
    _ = writeln!(io::stderr(), "{text}");
}

pub(super) fn tally() -> Option<Arc<Mutex<Tally>>> {
    REQUEST.as_ref().map(|request| request.tally.clone())
}

/// Hears of each new stream. The first one starts the profile.
pub(crate) fn note_stream(stream: &Stream) {
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> c_int;
    }
    let Some(request) = &*REQUEST else { return };
    request.rates.lock().entry(stream.place()).or_insert_with(|| {
        // Handlers run in reverse, so this one comes before the one with which the device's driver shuts down.
        atexit(at_exit);
        // The device is idle now, and at the end the thread's own variables are gone.
        rate::of(stream)
    });
}

extern "C" fn at_exit() {
    if let Some(request) = &*REQUEST
        && let Err(error) = report(request)
    {
        say(format_args!("{PROFILE_VARIABLE}: {error}"));
    }
}

fn report(Request { file, tally, rates }: &Request) -> Result<()> {
    let (rates, mut tally) = (std::mem::take(&mut *rates.lock()), std::mem::take(&mut *tally.lock()));
    // Each device has a handler, and the first reports for all.
    if rates.is_empty() {
        return Ok(());
    }
    tally.finish()?;
    let profile = Profile::new(tally, |stream| *rates.get(&stream.place())?);
    say(&profile);
    file.iter().try_for_each(|file| profile.write_trace(file))
}
