#[derive(Clone, Copy)]
struct Short { a: u8, b: bool }
gpu_layout::impl_layout! { struct Short as ShortFields { a: u8 } }

#[derive(Clone, Copy)]
struct Wrong { a: bool }
gpu_layout::impl_layout! { struct Wrong as WrongFields { a: u8 } }

#[derive(Clone, Copy)]
union Either { a: bool, b: u8 }
gpu_layout::impl_layout! { struct Either as EitherFields { a: bool } }

fn main() {}
