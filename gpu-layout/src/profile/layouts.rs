//! Times one piece of work in each layout.

use crate::{Device, Result};
use std::{
    fmt,
    time::{Duration, Instant},
};

/// The work is run at least this often, and for at least this long.
const FEWEST_RUNS: usize = 5;
const LEAST_TIME: Duration = Duration::from_millis(100);

/// Times some work in `Soa`, `Aos`, `Aosoa<16>` and `Aosoa<128>`, and returns a `Result` of [`LayoutTimes`](crate::profile::LayoutTimes).
///
/// It takes a device, a name for the layout, and an expression that sets up the data and gives a closure. The expression is
/// compiled once for each layout, and may use `?`. Only the closure is timed: once to warm up, and then for a tenth of a second
/// and at least five times, with a wait for the device after each.
///
/// ```
/// use gpu_layout::{prelude::*, time_layouts};
///
/// #[kernel]
/// pub fn grow(pair: &mut (f32, [f64; 8])) {
///     pair.0 += 1.0;
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let times = time_layouts!(&device, |L| {
///     let mut pairs = GpuVec::<_, L>::filled(&device, 100_000, (0.0, [0.0; 8]))?;
///     move || grow(&mut pairs)
/// })?;
/// assert_eq!((times.all().len(), times.all()[0].0), (4, times.best()));
/// println!("{times}");
/// # Ok(()) }
/// ```
#[macro_export]
macro_rules! time_layouts {
    ($device:expr, |$name:ident| $work:expr $(,)?) => {
        $crate::time_layouts!(@each $device, $name, $work, Soa, Aos, Aosoa<16>, Aosoa<128>)
    };
    (@each $device:expr, $name:ident, $work:expr, $($layout:ident $(<$lanes:literal>)?),*) => {{
        let device: &$crate::Device = $device;
        (|| -> $crate::Result<_> {
            let mut times = $crate::profile::LayoutTimes::__none();
            $({
                type $name = $crate::$layout $(<$lanes>)?;
                times.__add(::core::concat!(::core::stringify!($layout) $(, "<", $lanes, ">")?), device, &mut $work)?;
            })*
            ::core::result::Result::Ok(times)
        })()
    }};
}

/// The time of some work in each layout, which [`time_layouts!`](crate::time_layouts) measures. `Display` prints a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LayoutTimes(Vec<(&'static str, Duration)>);

impl LayoutTimes {
    /// Returns each layout as it is written in Rust, with the median of its times. The fastest is first.
    pub fn all(&self) -> &[(&'static str, Duration)] {
        &self.0
    }

    /// Returns the fastest layout, as it is written in Rust.
    pub fn best(&self) -> &'static str {
        self.0[0].0
    }

    #[doc(hidden)]
    pub const fn __none() -> Self {
        Self(Vec::new())
    }

    #[doc(hidden)]
    pub fn __add(
        &mut self,
        layout: &'static str,
        device: &Device,
        work: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let mut run = || {
            let start = Instant::now();
            work().and_then(|()| device.synchronize()).map(|()| start.elapsed())
        };
        run()?;
        let (start, mut times) = (Instant::now(), Vec::new());
        while times.len() < FEWEST_RUNS || start.elapsed() < LEAST_TIME {
            times.push(run()?);
        }
        times.sort();
        self.0.push((layout, times[times.len() / 2]));
        self.0.sort_by_key(|&(_, time)| time);
        Ok(())
    }
}

impl fmt::Display for LayoutTimes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (layout, time) in &self.0 {
            let ratio = time.div_duration_f64(self.0[0].1);
            writeln!(f, "{layout:10} {:10.3} ms {ratio:6.2} times the best", 1e3 * time.as_secs_f64())?;
        }
        write!(f, "The fastest is `{}`.", self.best())
    }
}
