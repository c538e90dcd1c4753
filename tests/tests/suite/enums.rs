//! Enums with fields and converted types: in kernels, in algorithms, and between the host and a device.

use crate::support::*;
use gpu_layout::{HostVec, Layout, Result, cuda, prelude::*, team::*};
use gpu_layout_kernels::{inclusive_scan, remove, sort_by_field};
use gpu_layout_tests::enums::*;
use std::{panic::AssertUnwindSafe, time::Duration};

#[test]
fn variants_share_the_columns_of_each_width() {
    let vector = GpuVec::<Matter, Aos>::new(&Device::cpu());
    let found = Vec::from_iter(
        vector.describe().columns.into_iter().map(|column| (column.name, column.offset, column.width)),
    );
    let expected = [
        ("payload[0]", 0, 16),
        ("payload[1]", 16, 8),
        ("payload[2]", 24, 8),
        ("payload[3]", 32, 4),
        ("tag", 36, 1),
        ("payload[4]", 37, 1),
        ("payload[5]", 38, 1),
    ];
    assert_eq!(found, expected.map(|(name, offset, width)| (name.to_owned(), offset, width)));
    assert_eq!(vector.describe().record_bytes, 48);
    assert_eq!(GpuVec::<Result<f32, u32>>::new(&Device::cpu()).describe().record_bytes, 5);
}

#[test]
fn a_kernel_changes_variants_and_their_fields() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let (mut model, spare) = (Parcel::many(1, 301), Matter::Label(3, None, i128::MIN));
        let mut parcels = GpuVec::<Parcel, L>::from_slice(device, &model)?;
        let mut fluid = Total::new(device)?;
        for _ in 0..4 {
            advance(parcels.fields_mut().matter, spare)?;
            compress(parcels.fields_mut().matter)?;
            for Parcel { matter, .. } in &mut model {
                *matter = match next_state(*matter, spare) {
                    Matter::Fluid { density, is_hot } => Matter::Fluid { density: -density, is_hot },
                    other => other,
                };
            }
            assert_same_bits(&parcels.to_vec()?, &model);
            count_fluid(parcels.fields().matter, &mut fluid)?;
            let expected =
                model.iter().filter(|parcel| matches!(parcel.matter, Matter::Fluid { .. })).count();
            assert_eq!(fluid.get()? as usize, expected);
        }
        parcels.fields_mut().mass.fill(1.5)?;
        weigh(&mut parcels, 2.0)?;
        model.iter_mut().for_each(|parcel| parcel.mass = 3.0);
        assert_same_bits(&parcels.to_vec()?, &model);
        Ok(())
    }
    in_each_layout!(check);
}

#[test]
fn a_million_enums_change_in_batches() {
    let model = Matter::many(2, (1 << 20) + 5);
    on_each_device(|device| {
        let mut matter = upload(device, model.iter().copied());
        advance(&mut matter, Matter::Void)?;
        // Every NaN passes unchanged, so only those may differ from themselves.
        let differing = matter
            .to_vec()?
            .into_iter()
            .zip(&model)
            .map(|(found, &old)| (found, next_state(old, Matter::Void)));
        differing
            .filter(|(found, expected)| found != expected)
            .for_each(|(found, expected)| assert_eq!(found.bits(), expected.bits()));
        Ok(())
    });
}

#[test]
fn a_large_array_of_options_changes_in_place() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let mut model = Sparse::many(3, 40);
        let mut sparse = GpuVec::<Sparse, L>::from_slice(device, &model)?;
        flip(&mut sparse, 65)?;
        model.iter_mut().for_each(|each| each[65] = each[65].xor(Some(7)));
        assert_eq!(sparse.to_vec()?, model);
        Ok(())
    }
    in_each_layout!(check);
}

#[test]
fn a_panic_in_a_conversion_leaves_the_old_variant_whole() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let off = Alarm::Off(true, 'x');
        let mut alarms = GpuVec::<Alarm, L>::filled(device, 1, off)?;
        set_alarm(&mut alarms, &upload(device, [1_u64 << 40]))?;
        assert_fails(device.synchronize(), "enums.rs");
        assert_eq!(alarms.to_vec()?, [off]);
        set_alarm(&mut alarms, &upload(device, [2_u64]))?;
        assert_eq!(alarms.to_vec()?, [Alarm::Set(200, Duration::from_secs(2))]);
        Ok(())
    }
    in_each_layout!(check);
    let mut times = HostVec::new();
    assert!(std::panic::catch_unwind(AssertUnwindSafe(|| times.push(Micros(Duration::MAX)))).is_err());
    assert!(times.is_empty());
}

#[test]
fn views_of_a_slice_and_copies_of_some_fields_use_the_rust_values() {
    let (mut model, other) = (Parcel::many(4, 50), Parcel::many(5, 50));
    let mut host = model.clone();
    let ParcelFields { mut matter, mut id, .. } = ViewMut::from(&mut host).fields();
    matter.set(3, Matter::Void);
    id.set(3, 9);
    (model[3].matter, model[3].id) = (Matter::Void, 9);
    assert_same_bits(&host, &model);
    assert_eq!(View::from(&host).fields().partners.fields()[1].at(7), model[7].partners[1]);

    let chosen = select!(Parcel { matter, id, partners[1] });
    let mut mixed = model.clone();
    mixed.iter_mut().zip(&other).for_each(|(record, other)| chosen.set(record, chosen.get(other)));
    on_each_device(|device| {
        let mut host = model.clone();
        upload(device, other.iter().copied()).as_slice().download_fields(&mut host, chosen)?;
        assert_same_bits(&host, &mixed);
        let mut parcels = GpuVec::<Parcel, Aos>::from_slice(device, &model)?;
        parcels.as_mut_slice().upload_fields(&other, chosen)?;
        parcels.as_slice().download(&mut host)?;
        assert_same_bits(&host, &mixed);
        assert_same_bits(&GpuArray2::from_slice(device, [10, 5], &model)?.to_vec()?, &model);
        Ok(())
    });
}

#[test]
fn enums_survive_a_sort_and_a_removal() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let mut model = Parcel::many(6, 200);
        let mut parcels = GpuVec::<Parcel, L>::from_slice(device, &model)?;
        sort_by_field(&mut parcels, |parcels| parcels.fields().id)?;
        model.sort_by_key(|parcel| parcel.id);
        remove(&mut parcels, &upload(device, model.iter().map(|parcel| parcel.id % 3 == 0)))?;
        model.retain(|parcel| parcel.id % 3 != 0);
        assert_same_bits(&parcels.to_vec()?, &model);
        Ok(())
    }
    in_each_layout!(check);
}

#[test]
fn lanes_and_teams_exchange_enums() {
    let mut reversed = Matter::many(7, 2 * WARP);
    reversed.chunks_mut(WARP).for_each(<[_]>::reverse);
    let marks = Vec::from_iter((0..20_000_u32).map(|i| (i % 9000 == 5).then_some(i)));
    let latest = Vec::from_iter((0..20_000_u32).map(|i| i.checked_sub(5).map(|i| i / 9000 * 9000 + 5)));
    on_each_device(|device| {
        let mut matter = upload(device, Matter::many(7, 2 * WARP));
        reverse_warps(Teams::covering(2 * WARP, WARP), &mut matter)?;
        assert_same_bits(&matter.to_vec()?, &reversed);
        let mut marks = upload(device, marks.iter().copied());
        inclusive_scan(&mut marks, Latest)?;
        assert!(marks.to_vec()? == latest);
        Ok(())
    });
}

#[test]
fn a_conversion_runs_only_on_values_that_are_stored() -> Result<()> {
    gpu_layout::foreign_layout! {
        /// Each trip through it adds one.
        struct Drifting(u32) via u32 { store: |n| n + 1, load: |n| n }
    }
    let mut drifting = HostVec::from_iter([Drifting(0)]);
    drifting.reserve(10_000);
    assert_eq!(drifting.view().at(0).0, 1);

    let mut host = [Micros(Duration::MAX)];
    upload(&Device::cpu(), [Micros(Duration::ZERO)]).as_slice().download(&mut host)?;
    assert_eq!(host, [Micros(Duration::ZERO)]);
    Ok(())
}

#[test]
fn a_plain_slice_of_stored_enums_is_refused() {
    assert_fails(gpu_layout::ZeroCopy::filled(&Device::cpu(), 1, Some(7_u32)), "not stored as its own bytes");
    assert_fails(gpu_layout::Mirrored::<glam::Vec3A>::new(&Device::cpu()), "not stored as its own bytes");
}

#[test]
fn another_librarys_buffer_of_enums_is_refused() {
    let mut options = [Some(1_u32)];
    let address = options.as_mut_ptr() as u64;
    // SAFETY: the CPU has no streams, and the address is that of one value.
    let outcome = unsafe {
        cuda::borrow_raw::<Option<u32>, _>(&Device::cpu(), std::ptr::null_mut(), address, 1, |_| Ok(()))
    };
    assert_fails(outcome, "copy the records to a `GpuVec`");
}
