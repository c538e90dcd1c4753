//! `#[index]`: the invocation's own position, which takes no words.

use super::{
    decoder, encoder,
    signature::{PER_RECORD, Signature},
};
use crate::Coordinates;
use core::marker::PhantomData;

/// Stands for an `#[index]` parameter.
pub struct OwnIndex<I>(PhantomData<I>);

encoder! {
    [I: Coordinates] () => OwnIndex<I>, |(), _call| Ok(());
}

decoder! {
    [I: Coordinates] OwnIndex<I>, lent as I, Signature::new::<()>("index", 0, PER_RECORD).with_rank(I::RANK),
    decode: |words| -> [usize; 3] { words.domain }
    lend: |[width, height, _], [x, y, z]| I::narrow(if I::RANK == 1 { [x + width * (y + height * z), 0, 0] } else { [x, y, z] })
}
