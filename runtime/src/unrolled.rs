//! Loops that are written out, whatever the optimiser would decide.

/// Runs `$body` for each `$index` below the constant `$count`. The first 64 turns are written out, since a
/// loop that the optimiser declined to unroll would index the record at run time and so move all of it.
#[doc(hidden)]
#[macro_export]
macro_rules! unrolled {
    ($index:ident < $count:expr => $body:expr) => {
        $crate::unrolled!(@ $index, $count, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21
            22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56
            57 58 59 60 61 62 63);
        if const { $count > 64 } {
            for $index in 64..$count {
                $body;
            }
        }
    };
    // For a count of 8 at most, such as that of the records of one thread.
    ($index:ident in batch $count:expr => $body:expr) => {
        $crate::unrolled!(@ $index, $count, $body, 0 1 2 3 4 5 6 7);
    };
    (@ $index:ident, $count:expr, $body:expr, $($turn:literal)*) => {$(
        if const { $turn < $count } {
            let $index: usize = $turn;
            $body;
        }
    )*};
}
