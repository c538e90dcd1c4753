//! Work on several streams is ordered where it conflicts, and only there.

use crate::support::*;
use gpu_layout::{Result, prelude::*, random::Random};
use gpu_layout_tests::basics::{expect_positive, slow_increment};

#[test]
fn a_reader_waits_for_the_writer_and_a_writer_for_the_readers() {
    on_each_device(|device| {
        let (first, second, turns) = (Stream::new(device)?, Stream::new(device)?, slow_turns(device));
        let (mut shared, mut copy) = (upload(device, [0; 2000]), upload(device, [0; 2000]));
        first.run(|| slow_increment(&mut shared, turns))?;
        second.run(|| {
            slow_increment(&mut copy, 2 * turns).and_then(|()| copy.as_mut_slice().copy_from(&shared))
        })?;
        first.run(|| slow_increment(&mut shared, 0))?;
        assert_eq!((shared.to_vec()?, copy.to_vec()?), (vec![2; 2000], vec![1; 2000]));
        Ok(())
    });
}

#[test]
fn random_ranges_on_many_streams_give_the_result_of_program_order() {
    on_each_device(|device| {
        for count in [3, 40] {
            let streams = (0..count).map(|_| Stream::new(device)).collect::<Result<Vec<_>>>()?;
            let (mut values, mut model, mut random) =
                (upload(device, [0; 4000]), [0; 4000], Random::new(7, 0, 0));
            for _ in 0..300 {
                let (stream, start) =
                    (&streams[random.next_u32() as usize % count], random.next_u32() as usize % 3900);
                let range = start..start + random.next_u32() as usize % 100;
                stream.run(|| {
                    slow_increment(
                        values.slice_mut(range.clone())?,
                        random.next_u32() % 100 * (slow_turns(device) / 10_000),
                    )
                })?;
                model[range].iter_mut().for_each(|value| *value += 1);
            }
            assert_eq!(values.to_vec()?, model);
        }
        Ok(())
    });
}

#[test]
fn threads_work_on_the_fields_of_one_vector() {
    on_each_device(|device| {
        let mut records = upload(device, [[0_u32; 4]; 500]);
        std::thread::scope(|scope| {
            for (rounds, mut field) in (10..).zip(records.fields_mut()) {
                let stream = Stream::new(device).unwrap();
                scope.spawn(move || {
                    stream.run(|| (0..rounds).try_for_each(|_| slow_increment(&mut field, 1000))).unwrap()
                });
            }
        });
        assert_eq!(records.to_vec()?, [[10, 11, 12, 13]; 500]);
        Ok(())
    });
}

#[test]
fn events_order_streams_and_measure_time() {
    on_each_device(|device| {
        let (first, second, mut values) =
            (Stream::new(device)?, Stream::new(device)?, upload(device, [0; 2000]));
        let start = first.record()?;
        first.run(|| slow_increment(&mut values, slow_turns(device)))?;
        let end = first.record()?;
        second.wait_for(&end)?;
        second.synchronize()?;
        assert!(
            end.is_done()? && !end.duration_since(&start)?.is_zero() && start.duration_since(&end)?.is_zero()
        );
        assert!(
            first.run(|| device.stream() == first && second.run(|| device.stream() == second))
                && device.stream() != first
        );
        Ok(())
    });
}

#[test]
fn a_panic_outlasts_a_new_stream_for_each_later_step() {
    on_each_device(|device| {
        let mut values = upload(device, [-1.0]);
        Stream::new(device)?.run(|| expect_positive(&mut values))?;
        for _ in 0..300 {
            Stream::new(device)?.run(|| values.fill(1.0))?;
        }
        assert_fails(values.to_vec(), "must be positive");
        assert_eq!(values.to_vec()?, [1.0]);
        Ok(())
    });
}

#[test]
fn a_stream_that_is_dropped_before_its_kernel_panics_is_still_heard() {
    on_each_device(|device| {
        let (mut slow, mut values) = (upload(device, [0; 2000]), upload(device, [-1.0]));
        Stream::new(device)?.run(|| {
            slow_increment(&mut slow, 20 * slow_turns(device)).and_then(|()| expect_positive(&mut values))
        })?;
        for _ in 0..5 {
            Stream::new(device)?.run(|| slow_increment(&mut slow, 0).and_then(|()| values.fill(1.0)))?;
        }
        assert_fails(values.to_vec(), "must be positive");
        Ok(())
    });
}
