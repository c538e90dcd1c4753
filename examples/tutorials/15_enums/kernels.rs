use gpu_layout::prelude::*;

/// It is stored as a column of tags and two columns of 4 bytes, which the variants share.
#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub enum Flake {
    Falling { height: f32, speed: f32 },
    Settled { at_step: u32 },
    Melted,
}

#[kernel]
pub fn fall(flake: &mut Flake, step: u32, melts_after: Option<u32>) {
    *flake = match *flake {
        Flake::Falling { height, speed } if height > speed => {
            Flake::Falling { height: height - speed, speed }
        }
        Flake::Falling { .. } => Flake::Settled { at_step: step },
        Flake::Settled { at_step } if melts_after.is_some_and(|steps| step >= at_step + steps) => {
            Flake::Melted
        }
        unchanged => unchanged,
    };
}

/// This loads only the tags: one byte for each flake.
#[kernel]
pub fn count_settled(flake: &Flake, count: Sum<u32>) {
    count.add(matches!(flake, Flake::Settled { .. }).into());
}
