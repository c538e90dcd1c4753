//! A kernel's panic keeps its place when the program sets a panic hook. The hook belongs to the whole process,
//! so this is a program of its own, with one test.

use gpu_layout::{Error, KernelPanic, prelude::*};
use gpu_layout_tests::basics::{POSITIVE_LINE, expect_positive};
use std::{
    panic,
    sync::atomic::{AtomicUsize, Ordering},
};

fn panic_of_a_kernel() -> KernelPanic {
    let mut values: GpuVec<f32> = GpuVec::from_slice(&Device::cpu(), &vec![-1.0; 100_000]).unwrap();
    match expect_positive(&mut values).and_then(|()| values.to_vec()) {
        Err(Error::Panic(panic)) => panic,
        _ => panic!("the kernel should have panicked"),
    }
}

#[test]
fn errors_keep_their_place_after_set_hook_or_say_why_not() {
    static HEARD: AtomicUsize = AtomicUsize::new(0);
    let (original, first) = (panic::take_hook(), panic_of_a_kernel());

    panic::set_hook(Box::new(|_| _ = HEARD.fetch_add(1, Ordering::Relaxed)));
    let replaced = panic_of_a_kernel();
    let outside_kernels = panic::catch_unwind(|| panic!("the program's own"));

    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |info| previous(info)));
    let chained = panic_of_a_kernel();

    let kept = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let set_aside = panic_of_a_kernel();
    panic::set_hook(kept);
    let restored = panic_of_a_kernel();

    panic::set_hook(original);
    assert!(first.file.ends_with("basics.rs") && first.line == POSITIVE_LINE, "{first}");
    assert_eq!([&replaced, &chained, &restored], [&first; 3]);
    assert!(outside_kernels.is_err() && HEARD.load(Ordering::Relaxed) == 1);
    assert_eq!(
        set_aside.to_string().split(" (in invocation ").next().unwrap(),
        "a kernel panicked (the place is unknown, since the program's panic hook does not call the one that it \
         took): values must be positive"
    );
}
