use gpu_layout::prelude::*;

// The two types of record may be given different columns.
fn shorten<'a>(slice: GpuSlice<'a, for<'x> fn(&'x ())>) -> GpuSlice<'a, fn(&'static ())> { slice }

fn main() {}
