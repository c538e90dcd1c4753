//! Kernels whose threads cooperate.

use crate::records::Padded;
use gpu_layout::{prelude::*, team::*};

#[kernel]
pub fn reverse_runs(team: Team, mut run: Chunk<Padded>, mut tile: Tile<Padded>) {
    let len = run.len();
    team.write(&mut tile, |_, i, slot| *slot = run.view().get(i).unwrap_or(*slot));
    team.write(&mut run, |_, i, record| *record = tile.view().at(len - 1 - i));
}

#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
pub struct Collected {
    pub total: f32,
    /// Of an operator that is not commutative.
    pub composed: [u32; 2],
    pub inclusive: f32,
    pub exclusive: (u64, u64),
    pub group: u32,
    pub mirrored: Padded,
    pub votes: (u32, bool, bool),
}

/// One affine map after another.
pub fn compose([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
    [c.wrapping_mul(a), c.wrapping_mul(b).wrapping_add(d)]
}

#[kernel]
pub fn collect(team: Team, input: View<u32>, mut out: Chunk<Collected>) {
    let first = team.index() * team.lanes();
    let own = team.map(|lane| input.at(first + lane.index()));
    let roots = team.map(|lane| (own[lane] as f32).sqrt());
    let total = team.reduce(&roots, |a, b| a + b);
    let composed = team.reduce(&team.map(|lane| [own[lane] | 1, own[lane]]), compose);
    let inclusive = team.inclusive_scan(&roots, |a, b| a + b);
    let (exclusive, end) = team.exclusive_scan(&team.map(|lane| u64::from(own[lane])), 5, |a, b| a + b);
    let group = team.reduce_groups(8, &own, u32::max);
    let padded = team.map(|lane| Padded { a: own[lane] as u8, b: own[lane].into(), c: 1 });
    let mirrored = team.shuffle(&padded, |lane| 31 - lane.index() % 32);
    let odd = team.ballot(|lane| own[lane] % 2 == 1);
    let (any, all) = (team.any(|lane| own[lane] == 0), team.all(|lane| own[lane] < 999));
    team.write(&mut out, |lane, _, out| {
        *out = Collected {
            total,
            composed,
            inclusive: inclusive[lane],
            exclusive: (exclusive[lane], end),
            group: group[lane],
            mirrored: mirrored[lane],
            votes: (odd[lane], any, all),
        };
    });
}

/// Eight lanes sum each row.
#[kernel(block = 64)]
pub fn row_sums(team: Team, rows: View2<u32>, mut sums: Chunk<u32>) {
    let (first, [width, _]) = (team.index() * team.lanes() / 8, rows.extent());
    let parts = team.map(|lane| {
        (lane.index() % 8..width)
            .step_by(8)
            .filter_map(|x| rows.get([x, first + lane.index() / 8]))
            .sum::<u32>()
    });
    let totals = team.reduce_groups(8, &parts, |a, b| a + b);
    team.write_by_groups(8, &mut sums, |lane, _, sum| *sum = totals[lane]);
}

#[kernel]
pub fn histogram(
    team: Team,
    values: View<u32>,
    #[shared(10)] mut local: Tile<u32>,
    global: InPhase<AtomicView<u32>>,
) {
    let first = team.index() * team.lanes();
    team.write_atomically(&mut local, |lane, bins| {
        if let Some(value) = values.get(first + lane.index()) {
            bins.fetch_add(value as usize % 10, 1);
        }
    });
    team.phase(|lane| {
        if let Some(count) = local.view().get(lane.index()) {
            global.get(lane).fetch_add(lane.index(), count);
        }
    });
}

/// Unchecked writes, with a barrier between two branches on one condition.
#[kernel(block = 64)]
pub fn swap_halves(team: Team, #[shared(64)] tile: UnsafeView<u32>, out: UnsafeView<u32>, scale: u32) {
    let first = team.index() * 64;
    // SAFETY: each lane writes its own slot before the barrier, and its own output after it.
    let views = || unsafe { (tile.assume_exclusive(), out.assume_exclusive()) };
    if scale != 0 {
        team.map(|lane| views().0.set(lane.index(), views().1.at(first + lane.index())));
    }
    team.barrier();
    if scale != 0 {
        team.map(|lane| views().1.set(first + lane.index(), scale * views().0.at(lane.index() ^ 32)));
    }
}

/// One lane panics, and the others would go on to trust what it never wrote.
#[kernel]
pub fn team_panic(team: Team, mut out: Chunk<u32>, #[shared(256)] mut tile: Tile<u32>, victim: usize) {
    let first = team.index() * team.lanes();
    team.write(&mut tile, |_, i, slot| {
        assert!(first + i != victim, "one lane of a team");
        *slot = 1;
    });
    let total = team.reduce(&team.map(|lane| tile.view().at(lane.index())), |a, b| a + b);
    team.write(&mut out, |_, _, out| *out = total);
}

/// Each round is two barriers. After each, every lane checks what both neighbouring teams wrote.
#[kernel]
pub fn relay(grid: Grid, mut even: GridView<u32>, mut odd: GridView<u32>, rounds: u32, victim: usize) {
    let (len, lanes) = (even.len(), grid.lanes());
    let pass = |from: View<u32>, i: usize, expected: u32| {
        let (right, left) = (i + lanes, i + len - lanes);
        let wrap = |index| if index >= len { index - len } else { index };
        assert!(from.at(wrap(right)) == expected && from.at(wrap(left)) == expected, "a stale value");
        expected + 1
    };
    for round in 0..rounds {
        grid.write(&mut odd, |lane, i, value| *value = pass(even.view(lane), i, 2 * round));
        grid.write(&mut even, |lane, i, value| {
            assert!(round != 2 || i != victim, "one lane of a grid");
            *value = pass(odd.view(lane), i, 2 * round + 1);
        });
    }
}

/// Divides by the sum, and counts the teams and lanes.
#[kernel]
pub fn normalise(grid: Grid, mut values: GridView<f32>, lanes: InPhase<AtomicView<u32>>) {
    let sum = grid.reduce(values.len(), |lane, i| values.view(lane).at(i), 0.0, |a, b| a + b);
    assert!(grid.reduce(600, |lane, _| lane.index(), 0, usize::max) == 63);
    grid.write(&mut values, |_, _, value| *value /= sum);
    grid.for_each_team(|team| {
        let count = team.reduce(&team.map(|_| 1), |a, b| a + b);
        team.phase(|lane| {
            if lane.index() == 0 {
                lanes.get(lane).fetch_add(0, count);
            }
        });
    });
}
