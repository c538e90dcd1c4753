//! Pitched pointers, and arrays of two and three dimensions.

use crate::support::*;
use gpu_layout::{PitchedPtr, PitchedPtrMut, memory::Pinned, prelude::*};
use gpu_layout_tests::{arrays::*, basics, records::*};

#[test]
fn a_pitched_pointer_moves_by_elements_bytes_and_rows() {
    let mut cells = [0_u16, 1, 2, 99, 10, 11, 12, 99];
    let start = PitchedPtrMut::new(cells.as_mut_ptr(), 8);
    let mut moving = start + 2;
    moving += 1;
    moving = moving.byte_offset(2);
    assert!(moving == start.row_offset(1) && moving > start && start <= moving - 4 && moving != start);
    moving -= 2;
    // SAFETY: all three point into `cells`.
    unsafe {
        (start.row_offset(1) + 1).write(7);
        assert_eq!((moving.read(), PitchedPtr::from(start + 5).read()), (2, 7));
    }
    assert_eq!((moving.pitch(), moving.is_null(), PitchedPtr::<u8>::default().is_null()), (8, false, true));
    assert_eq!(start.row_offset(1 << 30).as_ptr().addr() - start.as_ptr().addr(), 1 << 33);
}

#[test]
fn every_row_of_every_plane_starts_on_a_line() {
    on_each_device(|device| {
        let array = GpuArray2::filled(device, [130, 3], Padded::default())?;
        let PaddedFields { a, b, .. } = array.fields();
        let (a, b) = (a.as_pitched_ptr().unwrap(), b.as_pitched_ptr().unwrap());
        assert_eq!(
            [array.pitch(), a.pitch(), b.pitch(), a.as_ptr().addr() % 128, b.as_ptr().addr() % 128],
            [256, 256, 2048, 0, 0]
        );
        assert_fails(GpuArray3::filled(device, [1 << 30; 3], 0_u8), "past the limit");
        Ok(())
    });
}

#[test]
fn rectangles_copy_in_each_direction() {
    on_each_device(|device| {
        let ([width, height], patch) = ([37, 9], Zoo::many(2, 5 * 3));
        let mut host = Zoo::many(1, width * height);
        let mut array = GpuArray2::from_slice(device, [width, height], &host)?;
        array.as_mut_slice().window([30, 2], [5, 3])?.upload(&patch)?;
        (0..15).for_each(|n| host[(2 + n / 5) * width + 30 + n % 5] = patch[n]);
        let copy = array.try_clone()?;
        array.as_mut_slice().window([0, 6], [5, 3])?.copy_from(copy.as_slice().window([30, 2], [5, 3])?)?;
        (0..15).for_each(|n| host[(6 + n / 5) * width + n % 5] = patch[n]);
        array.as_mut_slice().column(36)?.fill(patch[0])?;
        (0..height).for_each(|y| host[y * width + 36] = patch[0]);

        assert_same_bits(&array.to_vec()?, &host);
        assert_same_bits(&array.as_slice().window([0, 6], [5, 3])?.to_vec()?, &patch);
        assert_same_bits(&array.as_slice().row(8)?.to_vec()?, &host[8 * width..]);
        let mut flat = GpuVec::<_, Aos>::new(device);
        flat.extend_from(&array)?;
        assert_same_bits(&flat.to_vec()?, &host);
        assert_fails(array.as_slice().window([35, 0], [3, 1]), "out of range for 37 x 9 records");
        assert_fails(
            array.as_mut_slice().window([0, 0], [3, 5])?.copy_from(copy.as_slice().window([0, 0], [5, 3])?),
            "cannot copy",
        );
        Ok(())
    });
}

#[test]
fn a_kernel_visits_each_cell_of_a_plane_once() {
    on_each_device(|device| {
        for extent @ [width, _] in
            [[0, 4], [4, 0], [1, 1], [7, 1], [3, 200], [300, 5], [1030, 1021], [129, 70_000]]
        {
            let mut array = GpuArray2::filled(device, extent, (0, 0))?;
            mark2(&mut array)?;
            assert!(
                array
                    .to_vec()?
                    .into_iter()
                    .enumerate()
                    .all(|(n, cell)| cell == ((n / width * 100_000 + n % width) as u32, 1)),
                "{extent:?}"
            );
        }
        Ok(())
    });
}

#[test]
fn a_kernel_visits_each_cell_of_a_cube_once() {
    on_each_device(|device| {
        for extent @ [width, height, _] in [[5, 3, 2], [130, 101, 83], [2, 1, 70_000]] {
            let mut cube = GpuArray3::filled(device, extent, [0; 3])?;
            mark3(&mut cube)?;
            let position = |n: usize| [n % width, n / width % height, n / width / height].map(|k| k as u32);
            assert!(
                cube.to_vec()?.into_iter().enumerate().all(|(n, cell)| cell == position(n)),
                "{extent:?}"
            );
        }
        assert_fails(mark2(&mut GpuArray3::filled(device, [2; 3], (0, 0))?), "2-D index");
        Ok(())
    });
}

#[test]
fn kernels_for_vectors_run_on_arrays_row_by_row() {
    on_each_device(|device| {
        let mut cube = GpuArray3::filled(device, [3, 4, 2], 0)?;
        basics::number(&mut cube)?;
        assert_eq!(cube.to_vec()?, Vec::from_iter(0..24));
        let mut sums = upload(device, [[0; 4]]);
        slice_sums(&mut sums, &cube)?;
        assert_eq!(sums.get(0)?, [18 + 19 + 20, 13 + 16 + 19 + 22, 2 * (4 + 5 + 7 + 8) + 48, 19]);

        let (mut sum, mut least, mut most, mut count) =
            (Total::new(device)?, Total::new(device)?, Total::new(device)?, Total::new(device)?);
        basics::totals::<f64>(
            &GpuArray2::filled(device, [33, 7], 0.5)?,
            &mut sum,
            &mut least,
            &mut most,
            &mut count,
        )?;
        assert_eq!((sum.get()?, count.get()?), (115.5, 231));
        Ok(())
    });
}

#[test]
fn a_stencil_reads_neighbours_through_a_view() {
    on_each_device(|device| {
        let (input, mut output) = (
            GpuArray2::from_slice(device, [4, 3], &Vec::from_iter((0..12).map(|n| (n * n) as f32)))?,
            GpuArray2::filled(device, [4, 3], -1.0)?,
        );
        blur(output.as_mut_slice().window([1, 1], [2, 1])?, &input)?;
        assert_eq!(output.to_vec()?, [[-1.0; 4], [-1.0, 134.0, 178.0, -1.0], [-1.0; 4]].concat());
        assert_fails(
            basics::add(&mut output, &input, &upload(device, [0.0; 12])),
            "has 4 x 3 records, but `b` has 12",
        );
        Ok(())
    });
}

#[test]
fn iterators_skip_the_padding() {
    on_each_device(|device| {
        let mut array = GpuArray2::filled_in(device, [3, 2], 0, Pinned)?;
        basics::number(&mut array)?;
        let view = array.as_slice().host_view()?;
        assert_eq!(
            (Vec::from_iter(view), Vec::from_iter(view.column(2)), view.iter().len()),
            (vec![0, 1, 2, 3, 4, 5], vec![2, 5], 6)
        );
        assert_eq!([[-1, 0], [1, 1], [5, -9]].map(|offset| view.near([0, 0], offset)), [0, 4, 2]);
        let mut column = GpuVec::<u32>::new(device);
        column.extend_from_slice(view.column(1))?;
        assert_eq!(column.to_vec()?, [1, 4]);
        Ok(())
    });
}

#[test]
fn ndarray_keeps_its_axes_and_may_have_any_strides() {
    on_each_device(|device| {
        let cube = ndarray::Array3::from_shape_fn((2, 3, 4), |(z, y, x)| (100 * z + 10 * y + x) as u32);
        let uploaded = GpuArray3::from_ndarray(device, cube.view())?;
        assert_eq!(
            (uploaded.extent(), uploaded.get([3, 2, 1])?, uploaded.as_slice().to_ndarray()?),
            ([4, 3, 2], 123, cube.clone())
        );
        let transposed = cube.index_axis(ndarray::Axis(0), 1).reversed_axes();
        assert_eq!(GpuArray2::from_ndarray(device, transposed)?.as_slice().to_ndarray()?, transposed);
        assert_eq!(uploaded.as_slice().plane(1)?.to_ndarray()?, transposed.t());
        Ok(())
    });
}

#[test]
fn pitched_pointers_compare_by_address_and_move_either_way_by_64_bits() {
    let mut cells = [0_u16; 8];
    let low = PitchedPtrMut::new(cells.as_mut_ptr(), 8);
    let (same, high, far) = (PitchedPtrMut::new(low.as_ptr(), 64), low + 5, low + (1 << 33));
    let compare = |a: PitchedPtrMut<u16>, b| [a == b, a != b, a < b, a <= b, a > b, a >= b];
    assert_eq!(compare(low, same), [true, false, false, true, false, true]);
    assert_eq!(compare(low, high), [false, true, true, true, false, false]);
    assert_eq!(compare(high, low), [false, true, false, false, true, true]);
    assert_eq!((high.byte_offset(-10), high.row_offset(-1)), (low, low + 1));
    assert_eq!((far.as_ptr().addr() - low.as_ptr().addr(), far - (1 << 33)), (1 << 34, low));
    let constant = PitchedPtr::from(high);
    assert_eq!((constant.as_ptr(), constant.pitch()), (cells.as_ptr().wrapping_add(5), 8));
    assert!(PitchedPtrMut::<u8>::default().is_null());
}

#[test]
fn a_kernel_writes_through_a_pitched_pointer() {
    on_each_device(|device| {
        let mut cells = GpuArray2::from_slice(device, [3, 2], &[1, 2, 3, 4, 5, 6])?;
        copy_down(&upload(device, [0]), &mut cells)?;
        assert_eq!(cells.to_vec()?, [1, 2, 3, 4, 5, 2]);
        Ok(())
    });
}
