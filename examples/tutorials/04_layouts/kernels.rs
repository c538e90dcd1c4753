use gpu_layout::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub enum State {
    Flying,
    Landed,
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Drop {
    /// One wide column, as suits a field that other records look up.
    #[gpu_layout(whole)]
    pub pos: [f32; 3],
    pub speed: f64,
    pub state: State,
}

#[kernel]
pub fn land(drop: &mut Drop) {
    if drop.pos[2] <= 0.0 {
        drop.state = State::Landed;
    }
}
