//! A panic in a kernel is an error, after which the device goes on working.

use crate::support::*;
use gpu_layout::{Error, Result, prelude::*};
use gpu_layout_tests::{basics::*, failing::*, views};

#[track_caller]
fn assert_panicked<T>(result: Result<T>, file: &str, line: u32, message: &str) {
    let Some(Error::Panic(panic)) = result.err() else { panic!("the kernel should have panicked") };
    assert!(panic.file.ends_with(file), "{panic}");
    assert_eq!((panic.line, panic.message.as_deref()), (line, Some(message)));
}

#[test]
fn a_failed_assertion_comes_back_with_its_place_and_text() {
    on_each_device(|device| {
        for bad in [0..1, 99_999..100_000, 0..100_000] {
            let mut values = upload(device, (0..100_000).map(|i| if bad.contains(&i) { -1.0 } else { 1.0 }));
            expect_positive(&mut values)?;
            assert_panicked(values.to_vec(), "src/basics.rs", POSITIVE_LINE, "values must be positive");
            values.fill(1.0)?;
            expect_positive(&mut values)?;
            assert_eq!(values.to_vec()?, vec![2.0; 100_000]);
        }
        Ok(())
    });
}

#[test]
fn later_kernels_are_skipped_until_the_error_is_taken_and_other_streams_go_on() {
    on_each_device(|device| {
        let other = Stream::new(device)?.device();
        let (mut skipped, mut unaffected) = (upload(device, [0_u8]), upload(&other, [0_u8]));
        expect_positive(&mut upload(device, [-1.0]))?;
        increment(&mut skipped).and(increment(&mut unaffected))?;
        let copied = skipped.try_clone()?;
        assert_eq!(unaffected.to_vec()?, [1]);
        assert_fails(device.synchronize(), "a kernel panicked at");
        assert_eq!((skipped.to_vec()?, copied.to_vec()?), (vec![0], vec![0]));
        Ok(())
    });
}

#[test]
fn a_panic_follows_the_data_to_another_stream() {
    on_each_device(|device| {
        let mut values = upload(device, [-1.0]);
        Stream::new(device)?.run(|| expect_positive(&mut values))?;
        assert_fails(values.to_vec(), "must be positive");
        assert_eq!(values.to_vec()?.len(), 1);
        Ok(())
    });
}

#[test]
fn a_panic_that_nobody_took_ends_with_its_stream() {
    on_each_device(|device| {
        for _ in 0..20 {
            let stream = Stream::new(device)?;
            stream.synchronize()?;
            expect_positive(&mut upload(&stream.device(), [-1.0]))?;
            stream.record()?.wait()?;
        }
        Ok(())
    });
}

#[test]
fn an_index_out_of_bounds_names_the_kernels_own_line() {
    on_each_device(|device| {
        views::gather(&mut upload(device, [0.0_f32]), &upload(device, [2]), &upload(device, [1.0_f32; 2]))?;
        assert_panicked(device.synchronize(), "src/views.rs", views::GATHER_LINE, "index out of bounds");
        Ok(())
    });
}

#[test]
fn a_panic_names_its_kernel_and_its_invocation() {
    on_each_device(|device| {
        let culprit = || match device.synchronize() {
            Err(Error::Panic(panic)) => (panic.kernel, panic.invocation),
            other => panic!("{other:?}"),
        };
        for (len, bad) in [(1, 0), (3_000_003, 2_000_001), (3_000_003, 2_000_002), (3_000_003, 3_000_002)] {
            let host = Vec::from_iter((0..len).map(|i| if i == bad { -1.0 } else { 1.0 }));
            let (mut columns, mut tiles) =
                (upload(device, host.clone()), GpuVec::<_, Aosoa<32>>::from_slice(device, &host)?);
            sum_of_positives(&columns, &mut Total::new(device)?)?;
            assert_eq!(culprit(), ("sum_of_positives".into(), Some([bad, 0, 0])));
            expect_positive(&mut columns)?;
            assert_eq!(culprit(), ("expect_positive".into(), Some([bad, 0, 0])));
            expect_positive(&mut tiles)?;
            assert_eq!(culprit(), ("expect_positive".into(), Some([bad, 0, 0])));
        }
        Ok(())
    });
}

#[test]
fn a_failed_bounds_check_gives_the_index_and_the_length() {
    on_each_device(|device| {
        let which = upload(device, [0, 1, 4_000_000_000]);
        views::gather(&mut upload(device, [0.0_f32; 3]), &which, &upload(device, [1.0_f32; 2]))?;
        let text =
            "index out of bounds: the len is 2 but the index is 4000000000 (in invocation 2 of `gather`)";
        assert_fails(device.synchronize(), text);

        look_up_in_an_array(&mut upload(device, [4, 9]), [0; 5])?;
        let text =
            "index out of bounds: the len is 5 but the index is 9 (in invocation 1 of `look_up_in_an_array`)";
        assert_fails(device.synchronize(), text);

        let shifts = Vec::from_iter((0..700 * 900).map(|i| if i == 650 + 700 * 411 { 60 } else { 0 }));
        let shifts = GpuArray2::from_slice(device, [700, 900], &shifts)?;
        look_up_in_a_plane(&mut shifts.try_clone()?, &shifts, &shifts)?;
        let text = "the shape is [700, 900] but the index is [710, 411] (in invocation [650, 411] of `look_up_in_a_plane`)";
        assert_fails(device.synchronize(), text);

        expect_positive(&mut upload(device, [-1.0]))?;
        assert_fails(device.synchronize(), "values must be positive (in invocation 0 of");
        Ok(())
    });
}

#[test]
#[should_panic(expected = "index out of bounds: the len is 2 but the index is 3")]
fn outside_a_kernel_a_bounds_check_panics_with_text() {
    View::from_slice(&[1_u8, 2], 2).unwrap().at(3);
}

#[test]
fn a_panic_in_a_real_call_is_reported_too() {
    on_each_device(|device| {
        let mut numbers = upload(device, [7, 8]);
        recurse(&mut numbers)?;
        assert_eq!(numbers.to_vec()?, [13, 21]);
        recurse(numbers.slice_mut(1..)?)?;
        assert_panicked(numbers.to_vec(), "src/basics.rs", RECURSION_LINE, "too deep");
        Ok(())
    });
}

#[test]
fn a_stream_still_reports_the_panic_that_another_came_upon_first() {
    on_each_device(|device| {
        let (shared, mut bad) = (upload(device, [1.0]), upload(device, [-1.0]));
        let mut elsewhere = upload(&Stream::new(device)?.device(), [0.0]);
        add(&mut elsewhere, &shared, &shared).and(expect_positive(&mut bad))?;
        device.stream().record()?.wait()?;
        assert_fails(elsewhere.to_vec(), "must be positive");
        assert_fails(bad.to_vec(), "must be positive");
        device.synchronize()
    });
}

#[test]
fn those_who_spin_on_a_lock_end_when_its_holder_panics() -> Result<()> {
    for device in devices().iter().chain([&Device::cpu_with_threads(2)?]) {
        // A ticket lock crawls when the threads that spin are more than the cores.
        for (how, len) in [(0, 2000), (1, 2000), (2, 2000), (3, 512)] {
            let (threads, mut state) = (upload(device, vec![0; len]), upload(device, [0; 3]));
            count_under_lock(&threads, &mut state, how, 100)?;
            assert_fails(device.synchronize(), "the holder gives up");
            state.fill(0)?;
            count_under_lock(&threads, &mut state, how, len)?;
            assert_eq!(state.get(2)?, len as u32);
        }
    }
    Ok(())
}
