#[derive(Clone, Copy)]
struct Short { a: u8, b: bool }
gpu_layout::impl_layout! { struct Short as ShortFields { a: u8 } }

#[derive(Clone, Copy)]
struct Wrong { a: bool }
gpu_layout::impl_layout! { struct Wrong as WrongFields { a: u8 } }

fn main() {}
