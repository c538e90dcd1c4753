//! Migration, halos and bricks against what every rank can work out alone. This program runs itself under `mpirun`.

use gpu_layout::{Error, Result, accumulate::Add, prelude::*, random::Random};
use gpu_layout_kernels::{Bricks, CellList, Domain, Halo, Jagged, NeighborList, Ranks, gather};
use std::{
    env,
    process::{Command, ExitCode, Output},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
struct Cargo {
    id: u32,
    force: [f64; 3],
    is_odd: bool,
    partner: Option<u16>,
}

fn upload<T: GpuLayout>(device: &Device, records: impl IntoIterator<Item = T>) -> GpuVec<T> {
    GpuVec::from_slice(device, &Vec::from_iter(records)).unwrap()
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, expected: &str) {
    let message = result.err().expect("this should fail").to_string();
    assert!(message.contains(expected), "`{message}` should mention `{expected}`");
}

fn leave_a_panic(device: &Device) -> Result<()> {
    gather(&mut upload(device, [0_u8]), &upload(device, [0]), &upload(device, [1]))
}

/// What a rank starts with, each with a rank to go to. Rank 1 has nothing, and nothing goes to rank 2.
fn cargo(ranks: &Ranks, rank: usize) -> Vec<(Cargo, u32)> {
    let ids = (0..if rank == 1 { 0 } else { 700 + rank as u32 }).map(|n| 1000 * rank as u32 + n);
    Vec::from_iter(ids.map(|id| {
        let to = Random::new(1, id.into(), 0).next_u32() % ranks.count() as u32;
        let partner = (id % 3 == 0).then_some(id as u16);
        (
            Cargo { id, force: [id.into(), 0.5, -1.0], is_odd: id % 2 == 1, partner },
            if to == 2 { 0 } else { to },
        )
    }))
}

fn bound_here(ranks: &Ranks, from: impl IntoIterator<Item = usize>) -> Vec<Cargo> {
    let all = from.into_iter().flat_map(|rank| cargo(ranks, rank));
    all.filter(|&(_, to)| to as usize == ranks.rank()).map(|(record, _)| record).collect()
}

fn records_migrate_in_order_or_not_at_all(ranks: &Ranks, device: &Device) -> Result<()> {
    let (me, (before, owners)): (_, (Vec<_>, Vec<_>)) =
        (ranks.rank(), cargo(ranks, ranks.rank()).into_iter().unzip());
    let mut records: GpuVec<_, Aosoa<16>> = GpuVec::from_slice(device, &before)?;
    let astray = upload(device, owners.iter().map(|&to| if me == 0 { 99 } else { to }));
    assert_fails(ranks.migrate(&mut records, &astray), "rank 99 is out of range");
    assert_eq!(records.to_vec()?, before);

    // A panic waits on the stream of the records, and not on that of the owners.
    let owners = upload(&Stream::new(device)?.device(), owners);
    if me == 0 {
        leave_a_panic(device)?;
    }
    assert_fails(ranks.migrate(&mut records, &owners), "out of range");
    assert_eq!(records.to_vec()?, before);

    ranks.migrate(&mut records, &owners)?;
    let others = (0..ranks.count()).filter(|&rank| rank != me);
    assert_eq!(records.to_vec()?, bound_here(ranks, [me].into_iter().chain(others)));
    Ok(())
}

fn lists_migrate_with_their_owners(ranks: &Ranks, device: &Device) -> Result<()> {
    let list =
        |record: &Cargo| Vec::from_iter((0..record.id % 4).map(|k| (record.id, record.partner, k as u8)));
    let (own, owners): (Vec<_>, Vec<_>) = cargo(ranks, ranks.rank()).into_iter().unzip();
    let mut lists: Jagged<_, Aosoa<4>> = Jagged::from_lists(device, own.iter().map(list))?;
    let (mut records, owners) = (upload(device, own.clone()), upload(device, owners));
    let mut too_long = upload(device, vec![0_u8; own.len() + usize::from(ranks.rank() == 0)]);
    assert_fails(ranks.migrate_all((&mut records, &mut too_long), &owners), "700 owners for 701 records");
    ranks.migrate_all((&mut records, &mut lists), &owners)?;
    assert_eq!(records.len(), bound_here(ranks, 0..ranks.count()).len());
    assert_eq!(lists.to_vecs()?, Vec::from_iter(records.to_vec()?.iter().map(list)));
    Ok(())
}

fn a_vector_with_padding_is_gathered(ranks: &Ranks) {
    #[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
    #[gpu_layout(vector)]
    #[repr(align(16))]
    struct Padded(u8, u8, u8);

    let of = |rank: usize| Padded(1, rank as u8, 3);
    assert_eq!(ranks.all_gather(of(ranks.rank())), Vec::from_iter((0..ranks.count()).map(of)));
}

fn ghosts_get_the_chosen_fields_and_send_their_sums_back(ranks: &Ranks, device: &Device) -> Result<()> {
    let own = cargo(ranks, ranks.rank());
    // Each record has two ghosts on its rank.
    let indices = upload(device, (0..2 * own.len() as u32).map(|n| n / 2));
    let destinations = upload(device, own.iter().flat_map(|&(_, to)| [to; 2]));
    assert_fails(Halo::new(ranks, own.len() / 2, &indices, &destinations), "out of range");
    let halo = Halo::new(ranks, own.len(), &indices, &destinations)?;
    let ghosts = Vec::from_iter(bound_here(ranks, 0..ranks.count()).into_iter().flat_map(|ghost| [ghost; 2]));
    assert_eq!((halo.owned(), halo.ghosts()), (own.len(), ghosts.len()));

    let mut all =
        upload(device, own.iter().map(|pair| pair.0).chain(ghosts.iter().map(|_| Cargo::default())));
    let before = ranks.traffic();
    halo.gather_fields(all.as_mut_slice().select(select!(Cargo { id, is_odd, partner })))?;
    let without_force = ghosts.iter().map(|ghost| Cargo { force: [0.0; 3], ..*ghost });
    assert_eq!(all.slice(own.len()..)?.to_vec()?, Vec::from_iter(without_force));
    let leaving = own.iter().filter(|&&(_, to)| to as usize != ranks.rank()).count();
    assert_eq!(ranks.traffic().bytes - before.bytes, 2 * 12 * leaving as u64);
    halo.gather(&mut all)?;
    // The first call sorts the ghosts by owner, and must not keep what skipped kernels have left.
    leave_a_panic(device)?;
    assert_fails(halo.send_back(all.fields_mut().force, Add), "out of range");
    halo.send_back(all.fields_mut().force, Add)?;
    let tripled = own.iter().map(|(record, _)| Cargo { force: record.force.map(|f| 3.0 * f), ..*record });
    assert_eq!(all.to_vec()?, Vec::from_iter(tripled.chain(ghosts)));

    if ranks.count() > 1 {
        let mut numbers = upload(device, vec![7_u8; all.len()]);
        let mut flags = upload(device, vec![false; all.len()]);
        let mixed = if ranks.rank() == 0 { halo.gather(&mut numbers) } else { halo.gather(&mut flags) };
        assert_fails(mixed, "all must run one program");
    }
    Ok(())
}

fn bricks_find_every_neighbour<const D: usize>(
    ranks: &Ranks,
    device: &Device,
    periodic: [bool; D],
    reach: f64,
) -> Result<()> {
    let domain = Domain::new([-3.0; D], std::array::from_fn(|k| 10.0 + k as f64), periodic);
    // Some are outside the box, and a third are on the planes between bricks.
    let points = Vec::from_iter((0..400).map(|id| {
        let mut random = Random::new(2, id, 0);
        let share = |x: f64| if id % 3 == 0 { (x * 12.0).round() / 12.0 } else { x * 1.2 - 0.1 };
        Whole(domain.side().map(|side| side * share(random.uniform()) - 3.0))
    }));
    let bricks = Bricks::new(ranks, domain, reach)?;
    let mut own = upload(device, points.iter().copied().zip(0_u32..).filter(|_| ranks.rank() == 0));
    let owners = bricks.owners(own.fields().0)?;
    ranks.migrate(&mut own, &owners)?;
    assert_eq!(ranks.reduce(own.len(), Add), points.len());

    let halo = bricks.halo(own.fields().0)?;
    own.resize(halo.owned() + halo.ghosts(), (Whole([0.0; D]), 0))?;
    halo.gather(&mut own)?;
    let (local, ids) = (bricks.to_local(own.fields().0)?, own.fields().1.to_vec()?);
    let (mut cells, mut list) =
        (CellList::new(device, bricks.local_domain(), reach)?, NeighborList::new(device)?);
    cells.build(&local)?;
    list.build_with_ghosts(&cells, &local, halo.owned())?;
    let (counts, quads) = (list.counts().to_vec()?, list.quads().to_vec()?);
    assert_eq!(counts.len(), halo.owned());
    for (i, &count) in counts.iter().enumerate() {
        let mut found =
            Vec::from_iter((0..count as usize).map(|k| ids[quads[k / 4 * counts.len() + i][k % 4] as usize]));
        found.sort();
        let is_near =
            |&id: &u32| domain.separation(points[ids[i] as usize].0, points[id as usize].0).1 < reach * reach;
        assert_eq!(found, Vec::from_iter((0..400).filter(|&id| id != ids[i]).filter(is_near)));
    }
    Ok(())
}

fn check(ranks: &Ranks, case: &str) -> Result<ExitCode> {
    match case {
        "fail" if ranks.rank() == 1 => return Err(Error::Invalid("out of luck".into())),
        "quit" if ranks.rank() == 1 => return Ok(ExitCode::FAILURE),
        "panic" if ranks.rank() == 1 => panic!("out of luck"),
        "late" => return Ok(ExitCode::SUCCESS),
        "threads" => {
            println!("{}", ranks.cpu()?.name());
            return Ok(ExitCode::SUCCESS);
        }
        _ => {}
    }
    a_vector_with_padding_is_gathered(ranks);
    let needs_gpu = env::var("GPU_LAYOUT_REQUIRE_GPU").is_ok_and(|value| value == "1");
    let gpu = (needs_gpu || Device::gpu_count()? > 0).then(|| ranks.gpu()).transpose()?;
    for device in [ranks.cpu()?].into_iter().chain(gpu) {
        records_migrate_in_order_or_not_at_all(ranks, &device)?;
        lists_migrate_with_their_owners(ranks, &device)?;
        ghosts_get_the_chosen_fields_and_send_their_sums_back(ranks, &device)?;
        for reach in [1.3, 4.7] {
            bricks_find_every_neighbour(ranks, &device, [true, false], reach)?;
            bricks_find_every_neighbour(ranks, &device, [true; 3], reach)?;
            bricks_find_every_neighbour(ranks, &device, [false, true, false], reach)?;
        }
        if ranks.rank() == 0 {
            println!("{} ranks pass on {device}; CUDA-aware: {}", ranks.count(), ranks.is_cuda_aware());
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn mpirun(count: usize, options: &[&str], case: &str) -> Output {
    let mut command = Command::new("mpirun");
    command.args(["--allow-run-as-root", "--oversubscribe", "--timeout", "120", "-n", &count.to_string()]);
    command
        .args(options)
        .arg(env::current_exe().unwrap())
        .arg(case)
        .output()
        .expect("mpirun should be installed")
}

/// Two ranks are bound to the same two cores, to one each, and to two each.
#[cfg(target_os = "linux")]
fn ranks_divide_only_the_cores_that_they_share() {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let allowed = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap().trim();
    let cores = Vec::from_iter(allowed.split(',').flat_map(|range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        (first.parse::<usize>().unwrap()..=last.parse().unwrap()).map(|core| core.to_string())
    }));
    let usable = std::thread::available_parallelism().unwrap().get();
    for (bindings, threads) in
        [([0..2, 0..2], "1 thread"), ([0..1, 1..2], "1 thread"), ([0..2, 2..4], "2 threads")]
    {
        if bindings[1].end > cores.len() || bindings[1].len() > usable {
            println!("skipped for lack of cores: ranks bound to {bindings:?}");
            continue;
        }
        let [first, second] = bindings.map(|range| cores[range].join(","));
        let bind = format!(
            "[ $OMPI_COMM_WORLD_RANK = 0 ] && cores={first} || cores={second}; exec taskset -c $cores \"$@\""
        );
        let output = mpirun(2, &["--bind-to", "none", "sh", "-c", &bind, "sh"], "threads");
        assert_eq!(String::from_utf8_lossy(&output.stdout), format!("CPU ({threads})\n").repeat(2), "{bind}");
    }
}

fn main() -> ExitCode {
    // `cargo nextest` asks for the list of tests.
    if env::args().any(|argument| argument == "--list") {
        env::args().all(|argument| argument != "--ignored").then(|| println!("ranks: test"));
        return ExitCode::SUCCESS;
    }
    let case = env::args().nth(1).unwrap_or_default();
    if env::var_os("OMPI_COMM_WORLD_SIZE").is_some() {
        let mut kept = None;
        let status = Ranks::main(|ranks| check(kept.insert(ranks.clone()), &case));
        kept.filter(|ranks| case == "late" && ranks.rank() == 0).map(|ranks| ranks.all_gather(1));
        return status;
    }
    assert_eq!(check(&Ranks::alone(), "pass").unwrap(), ExitCode::SUCCESS);
    #[cfg(target_os = "linux")]
    ranks_divide_only_the_cores_that_they_share();
    for count in [1, 2, 3, 4, 8] {
        let output = mpirun(count, &[], "pass");
        assert!(output.status.success(), "{count} ranks: {}", String::from_utf8_lossy(&output.stderr));
        print!("{}", String::from_utf8_lossy(&output.stdout));
    }
    for (case, code, expected) in [
        ("fail", 1, "error: on rank 1: out of luck"),
        ("quit", 1, "ended with a failure"),
        ("panic", 1, "out of luck"),
        ("late", 101, "MPI has ended"),
    ] {
        let Output { status, stderr, .. } = mpirun(3, &[], case);
        let log = String::from_utf8_lossy(&stderr);
        assert!(status.code() == Some(code) && log.matches(expected).count() == 1, "{status}: {log}");
    }
    ExitCode::SUCCESS
}
