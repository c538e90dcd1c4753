//! Several containers that have an entry for each of the same things, and so move together.

use super::{checks::expect_len, jagged::Jagged};
use gpu_layout::{Layout, Result, prelude::*};

/// Containers whose entries belong together: a `&mut GpuVec`, a `&mut Jagged`, or a tuple of up to 8 of these or of other
/// such tuples. [`IndexMap`](crate::IndexMap) has an example. Sealed.
pub trait Containers: private::Follow {}

impl<C: private::Follow> Containers for C {}

pub(super) mod private {
    use super::*;

    /// A way to make a new container from an old one.
    pub trait Move {
        fn records<T: GpuLayout, L: Layout>(&self, records: GpuSlice<T>) -> Result<GpuVec<T, L>>;

        fn lists<T: GpuLayout, L: Layout>(&self, lists: &Jagged<T, L>) -> Result<Jagged<T, L>>;
    }

    /// All the new containers are made before any old one is replaced, so an error leaves them in step.
    pub trait Follow {
        type Moved;

        fn expect_entries(&self, what: &str, len: usize) -> Result<()>;

        fn moved(&self, by: &impl Move) -> Result<Self::Moved>;

        fn replace_all(self, moved: Self::Moved);
    }
}
use private::{Follow, Move};

macro_rules! containers {
    ($($container:ident: |$this:ident, $by:ident| $moved:expr;)*) => {$(
        impl<T: GpuLayout, L: Layout> Follow for &mut $container<T, L> {
            type Moved = $container<T, L>;

            fn expect_entries(&self, what: &str, len: usize) -> Result<()> {
                expect_len(what, len, self.len())
            }

            fn moved(&self, $by: &impl Move) -> Result<Self::Moved> {
                let $this = &**self;
                $moved
            }

            fn replace_all(self, moved: Self::Moved) {
                *self = moved;
            }
        }
    )*};
}

containers! {
    GpuVec: |records, by| by.records(records.as_slice());
    Jagged: |lists, by| by.lists(lists);
}

macro_rules! tuples {
    ($(($($name:ident $index:tt)*))*) => {$(
        impl<$($name: Follow),*> Follow for ($($name,)*) {
            type Moved = ($($name::Moved,)*);

            fn expect_entries(&self, what: &str, len: usize) -> Result<()> {
                $(self.$index.expect_entries(what, len)?;)*
                Ok(())
            }

            fn moved(&self, by: &impl Move) -> Result<Self::Moved> {
                Ok(($(self.$index.moved(by)?,)*))
            }

            fn replace_all(self, moved: Self::Moved) {
                $(self.$index.replace_all(moved.$index);)*
            }
        }
    )*};
}

tuples! {
    (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6) (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}
