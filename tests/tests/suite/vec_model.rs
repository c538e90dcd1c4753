//! Drives a `GpuVec` and a `Vec` through the same random operations.

use crate::support::*;
use gpu_layout::{HostVec, Layout, Result, prelude::*};
use gpu_layout_tests::{basics::assign, enums::*, records::*};
use proptest::prelude::*;

#[derive(Clone, Copy, Debug)]
enum Operation {
    Push,
    Pop,
    Extend,
    ExtendFromDevice,
    Resize,
    Truncate,
    Clear,
    Reserve,
    Shrink,
    Fill,
    Set,
    Swap,
    Clone,
    Convert,
    Upload,
    ThroughHostVec,
    CopyWithin,
    Gather,
    Kernel,
}

const OPERATIONS: [Operation; 21] = {
    use Operation::*;
    [
        Push,
        Pop,
        Extend,
        Extend,
        Extend,
        ExtendFromDevice,
        Resize,
        Truncate,
        Clear,
        Reserve,
        Shrink,
        Fill,
        Set,
        Swap,
        Clone,
        Convert,
        Upload,
        ThroughHostVec,
        CopyWithin,
        Gather,
        Kernel,
    ]
};

fn apply<T: Sample, L: Layout>(
    vector: &mut GpuVec<T, L>,
    model: &mut Vec<T>,
    (operation, a, b): (Operation, usize, usize),
    has_kernel: bool,
) -> Result<()> {
    let (device, len, fresh) = (vector.device().clone(), model.len(), T::many(b as u64, a + 1));
    let start = b % (len + 1);
    let range = start..len.min(start + a);
    let (record, new) = (fresh[0], &fresh[..range.len()]);
    match operation {
        Operation::Push => vector.push(record).map(|()| model.push(record))?,
        Operation::Pop => assert_same_bits(vector.pop()?.as_slice(), model.pop().as_slice()),
        Operation::Extend => vector.extend(fresh.iter().copied()).map(|()| model.extend(&fresh))?,
        Operation::ExtendFromDevice => {
            vector.extend_from(GpuVec::<T, Aos>::from_slice(&device, &fresh)?.slice(1..)?)?;
            model.extend(&fresh[1..]);
        }
        Operation::Resize => vector.resize(a, record).map(|()| model.resize(a, record))?,
        Operation::Truncate => _ = (vector.truncate(a), model.truncate(a)),
        Operation::Clear => _ = (vector.clear(), model.clear()),
        Operation::Reserve => vector.reserve(a).map(|()| assert!(vector.capacity() >= len + a))?,
        Operation::Shrink => vector.shrink_to_fit().map(|()| assert!(vector.capacity() < len + 256))?,
        Operation::Fill => {
            vector.slice_mut(range.clone())?.fill(record).map(|()| model[range].fill(record))?
        }
        Operation::Set if a >= len => assert_fails(vector.set(a, record), "out of range"),
        Operation::Set => vector.set(a, record).map(|()| model[a] = record)?,
        Operation::Swap if a.max(b) >= len => assert_fails(vector.swap(a, b), "out of range"),
        Operation::Swap => vector.swap(a, b).map(|()| model.swap(a, b))?,
        Operation::Clone => *vector = vector.clone(),
        Operation::Convert => {
            *vector =
                vector.to_layout::<Aosoa<8>>()?.to_layout::<Aos>()?.to_layout::<Aosoa<16>>()?.to_layout()?
        }
        Operation::Upload => {
            vector.slice_mut(range.clone())?.upload(new).map(|()| model[range].copy_from_slice(new))?
        }
        Operation::ThroughHostVec => {
            let mut columns: HostVec<T> = new.iter().copied().collect();
            vector.slice(range.clone())?.download(columns.view_mut())?;
            assert_same_bits(&Vec::from_iter(columns.view()), &model[range.clone()]);
            vector.extend_from_slice(columns.view()).map(|()| model.extend_from_within(range))?;
        }
        Operation::CopyWithin => {
            let (count, (front, back)) = (start.min(len - start), vector.as_mut_slice().split_at(start)?);
            front.slice(..count)?.copy_from(back.slice(..count)?)?;
            model.copy_within(start..start + count, 0);
        }
        Operation::Gather => {
            let indices = Vec::from_iter((0..len).map(|i| ((i * b) % (a + 3)) as u32));
            let source = GpuVec::<T, L>::from_slice(&device, &fresh)?;
            vector.as_mut_slice().gather_clamped(&source, &upload(&device, indices.clone()))?;
            *model = indices.iter().map(|&i| fresh[a.min(i as usize)]).collect();
        }
        Operation::Kernel if has_kernel => {
            assign(vector.slice_mut(range.clone())?, &GpuVec::<T, L>::from_slice(&device, new)?)?;
            model[range].copy_from_slice(new);
        }
        Operation::Kernel => {}
    }
    Ok(())
}

fn check<T: Sample, L: Layout>(has_kernel: bool) {
    let operations =
        prop::collection::vec((prop::sample::select(&OPERATIONS[..]), 0..300_usize, 0..300_usize), 0..25);
    for_random_cases::<L, _>(operations, |device, operations| {
        let (mut vector, mut model) = (GpuVec::<T, L>::new(device), Vec::new());
        for operation in operations {
            apply(&mut vector, &mut model, operation, has_kernel)?;
            assert_same_bits(&vector.to_vec()?, &model);
        }
        Ok(())
    });
}

macro_rules! records {
    ($($name:ident: $record:ty, $has_kernel:literal;)*) => {$(
        #[test]
        fn $name() {
            check::<$record, Soa>($has_kernel);
            check::<$record, Aos>($has_kernel);
            check::<$record, Aosoa<4>>($has_kernel);
            check::<$record, Aosoa<32>>($has_kernel);
        }
    )*};
}

records! {
    a_padded_record_behaves_as_in_a_vec: Padded, true;
    a_record_of_every_kind_of_field_behaves_as_in_a_vec: Zoo, true;
    wide_columns_behave_as_in_a_vec: Wide, true;
    groups_behave_as_in_a_vec: gpu_layout_tests::groups::Bundle, true;
    a_record_of_no_size_behaves_as_in_a_vec: Unit, true;
    a_record_of_201_columns_behaves_as_in_a_vec: Long, false;
    an_enum_behaves_as_in_a_vec: Matter, true;
    a_record_of_enums_behaves_as_in_a_vec: Parcel, true;
    a_byte_behaves_as_in_a_vec: u8, false;
}
