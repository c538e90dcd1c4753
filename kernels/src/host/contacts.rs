//! Each sphere's possible contacts, and their states.

use super::{
    checks::expect_box,
    hashed::{HashedCells, plan_levels},
    index_map::IndexMap,
    scan::exclusive_scan,
    scratch::{filled, none, unspecified, zeros},
    spheres::Spheres,
};
use crate::{
    Contacts, Domain,
    device::{
        contacts::{
            BAND,
            build::{
                DRAFT, EarlierArguments, FillingArguments, check_bands, find_larger, join_larger, link,
                measure_bands,
            },
            ids::{insert, look_up},
            touching::ContactsArguments,
        },
        jagged::Saturating,
        rearrange::{NONE, count_up},
    },
};
#[cfg(feature = "checkpoint")]
use gpu_layout::checkpoint::{Reader, Writer};
use gpu_layout::{Argument, Error, Lend, Loan, Result, Vector, prelude::*, profile};
use std::marker::PhantomData;

/// For each sphere, the others that touch it or soon may, with a state of type `S` for each pair that touches.
///
/// A build lists the pairs whose surfaces are less than a *skin* apart, by their nearest periodic images. The list holds until some
/// sphere has moved by half the skin, which a [`Skin`](crate::Skin) can tell. Time and memory grow with the number of spheres and
/// pairs, whatever their sizes and wherever they are: on an open axis the domain sets no bounds. A sphere whose centre is not
/// finite touches nothing.
///
/// A state starts as `S::default()`, and lasts while the two touch, through any number of builds. Between builds the spheres may be
/// reordered, added to or removed from, if they have [ids](Spheres::with_ids). Each sphere of a pair has its own state.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{ContactList, Contacts, Domain, Spheres};
///
/// #[derive(Clone, Copy, GpuLayout)]
/// struct Disc { pos: [f32; 2], radius: f32, id: u32 }
///
/// /// Each pair counts the steps for which it has touched.
/// #[kernel]
/// fn age(oldest: &mut u32, mut contacts: Contacts<[f32; 2], u32, f32, 2>) {
///     contacts.for_each(|_, steps| {
///         *steps += 1;
///         *oldest = (*oldest).max(*steps);
///     });
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let discs = [(0.0, 1.0, 7), (1.2, 0.3, 8), (5.0, 0.3, 9)].map(|(x, radius, id)| Disc { pos: [x, 0.0], radius, id });
/// let (mut discs, mut oldest) = (GpuVec::<_>::from_slice(&device, &discs)?, GpuVec::<_>::filled(&device, 3, 0)?);
/// let mut list = ContactList::new(&device, Domain::new([0.0; 2], [9.0; 2], [false; 2]), 0.1)?;
/// for _ in 0..2 {
///     discs.swap(0, 2)?;
///     let spheres = Spheres::new(discs.fields().pos, discs.fields().radius)?.with_ids(discs.fields().id)?;
///     list.build(&spheres)?;
///     oldest.fill(0)?;
///     age(&mut oldest, list.contacts(&spheres)?)?;
/// }
/// assert_eq!(oldest.to_vec()?, [2, 2, 0]);
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[doc(alias("DEM", "history", "polydisperse"))]
pub struct ContactList<S: GpuLayout, R: Real = f32, const D: usize = 3> {
    domain: Domain<R, D>,
    skin: R,
    /// `check_bands` has passed `counts` and `starts`.
    counts: GpuVec<u32>,
    starts: GpuVec<u32>,
    partners: GpuVec<u32>,
    states: GpuVec<S>,
    /// The spheres that have lists, and the others if those are a second set.
    owners: Roll,
    others: Option<Roll>,
}

impl<S: GpuLayout + Default, R: Real, const D: usize> ContactList<S, R, D> {
    /// Makes an empty list. `skin` is the gap between surfaces below which a pair is listed, and may be zero. Its memory will
    /// come from the allocator of the spheres' centres.
    pub fn new(device: &Device, domain: Domain<R, D>, skin: R) -> Result<Self> {
        expect_box("a contact list", domain, if skin == R::ZERO { R::ONE } else { skin })?;
        let [counts, starts, partners] = [(); 3].map(|()| GpuVec::new(device));
        let (states, owners) = (GpuVec::new(device), Roll { len: 0, ids: None });
        Ok(Self { domain, skin, counts, starts, partners, states, owners, others: None })
    }

    /// Lists the pairs among one set of spheres, each from both sides, and carries their states over. It waits for the device.
    ///
    /// It fails if two spheres have the same id, if a radius is negative or NaN, or if the lists need 2³² slots. The list is then
    /// as it was.
    pub fn build(&mut self, spheres: &Spheres<R, D>) -> Result<()> {
        let _call = profile::algorithm("ContactList::build");
        self.rebuild(spheres, None)
    }

    /// Lists, for each of `spheres`, those of a second set that are near it, and carries the pairs' states over. It waits for
    /// the device, and can fail for the reasons that [`build`](Self::build) gives.
    pub fn build_between(&mut self, spheres: &Spheres<R, D>, others: &Spheres<R, D>) -> Result<()> {
        let _call = profile::algorithm("ContactList::build_between");
        self.rebuild(spheres, Some(others))
    }

    fn rebuild(&mut self, spheres: &Spheres<R, D>, second: Option<&Spheres<R, D>>) -> Result<()> {
        let [counts, starts, drafts, mut partners] = self.search(spheres, second)?;
        let (owners, others) = (Roll::new(spheres)?, second.map(Roll::new).transpose()?);
        let earlier = self.owners.indices(spheres)?;
        let earlier_others = match (second, &self.others) {
            (None, None) => None,
            (second, roll) => Some(roll.as_ref().unwrap_or(&self.owners).indices(second.unwrap_or(spheres))?),
        };
        let earlier = EarlierArguments {
            own: &earlier,
            others: earlier_others.as_ref().unwrap_or(&earlier),
            counts: &self.counts,
            starts: &self.starts,
            partners: &self.partners,
        };
        let mut sources = zeros::<u32>(&partners, partners.len())?;
        // SAFETY: `search` has checked the bands.
        unsafe { link(&counts, &starts, &drafts, &mut partners, &mut sources, earlier) }?;
        let mut states = GpuVec::with_capacity_beside(&partners, partners.len())?;
        match self.states.is_empty() {
            true => states.resize(partners.len(), S::default())?,
            false => states.extend_gathered(&self.states, &sources)?,
        }
        states.device().synchronize()?;
        *self = Self { counts, starts, partners, states, owners, others, ..*self };
        Ok(())
    }

    /// Returns the counts, the starts of the bands, the drafts, and the lists. Those that are too long for a draft have their partners,
    /// in no particular order.
    fn search(&self, spheres: &Spheres<R, D>, second: Option<&Spheres<R, D>>) -> Result<[GpuVec<u32>; 4]> {
        let (own, others, margin) = (spheres.balls(), second.unwrap_or(spheres).balls(), self.margin());
        let levels = plan_levels(&[own, others][..1 + usize::from(second.is_some())], margin)?;
        let table = HashedCells::new(others, self.domain, margin, &levels)?;
        let own_table = second
            .filter(|_| levels.len() > 1)
            .map(|_| HashedCells::new(own, self.domain, margin, &levels))
            .transpose()?;
        let find = |counts: &GpuVec<u32>, starts: &GpuVec<u32>, partners: &mut GpuVec<u32>| {
            let (mut found, lists) =
                (unspecified(own, own.len())?, FillingArguments { counts, starts, partners: &mut *partners });
            find_larger::<R, D>(&mut found, own, (margin, second.is_none()), &table, lists)?;
            if levels.len() > 1 {
                let (table, lists) =
                    (own_table.as_ref().unwrap_or(&table), FillingArguments { counts, starts, partners });
                join_larger::<R, D>(others, margin, table, &mut found, lists)?;
            }
            Ok::<_, Error>(found)
        };

        let mut drafts = unspecified(own, own.len().next_multiple_of(BAND) * DRAFT as usize)?;
        let counts = find(&none(own), &none(own), &mut drafts)?;
        let Bands { starts, slots, has_long_lists } = Bands::new(&counts)?;
        let mut partners = zeros(own, slots)?;
        if has_long_lists {
            find(&counts, &starts, &mut partners)?;
        }
        Ok([counts, starts, drafts, partners])
    }

    fn margin(&self) -> R {
        R::from_f64(0.5) * self.skin
    }

    /// Returns the map that puts spheres which are near each other close together in memory, which makes a build and the kernels
    /// several times as quick. Apply it to the spheres' records before a build; once in several builds is enough.
    pub fn ordering(&self, spheres: &Spheres<R, D>) -> Result<IndexMap> {
        let _call = profile::algorithm("ContactList::ordering");
        let levels = plan_levels(&[spheres.balls()], self.margin())?;
        let table = HashedCells::new(spheres.balls(), self.domain, self.margin(), &levels)?;
        IndexMap::new(table.order().to_layout()?, spheres.len(), false)
    }

    /// Returns the argument for a kernel's [`Contacts`]. The spheres are those of the last [`build`](Self::build), in the same order,
    /// where they are now.
    #[expect(clippy::type_complexity, reason = "an alias would hide which parameter the argument is for")]
    pub fn contacts<'a, V: Vector<R, D>>(
        &'a mut self,
        spheres: &'a Spheres<R, D>,
    ) -> Result<impl Argument<fn(Contacts<V, S, R, D>)>> {
        if self.others.is_some() {
            return Err(Error::Invalid(
                "the list is between two sets, so it needs `contacts_between`".into(),
            ));
        }
        self.contacts_between(spheres, spheres)
    }

    /// Returns the argument for a kernel's [`Contacts`]. The two sets are those of the last [`build_between`](Self::build_between),
    /// in the same order, where they are now.
    #[expect(clippy::type_complexity, reason = "an alias would hide which parameter the argument is for")]
    pub fn contacts_between<'a, V: Vector<R, D>>(
        &'a mut self,
        spheres: &'a Spheres<R, D>,
        others: &'a Spheres<R, D>,
    ) -> Result<impl Argument<fn(Contacts<V, S, R, D>)>> {
        for (built, found) in [
            (self.owners.len, spheres.len()),
            (self.others.as_ref().unwrap_or(&self.owners).len, others.len()),
        ] {
            if built != found {
                return Err(Error::LengthMismatch(format!(
                    "the list was built from {built} spheres, and there are {found}"
                )));
            }
        }
        Ok(ContactsArguments {
            ball: spheres.balls(),
            count: &self.counts,
            starts: &self.starts,
            partners: &mut self.partners,
            states: &mut self.states,
            others: others.balls(),
            domain: self.domain,
            vector: PhantomData::<V>,
        })
    }

    /// Returns how many others each sphere has in its list.
    pub fn counts(&self) -> GpuSlice<'_, u32> {
        self.counts.as_slice()
    }

    /// Returns the number of slots in all the lists, each of which takes 4 bytes and a state. Every 8 consecutive spheres have
    /// the room that the fullest of them needs.
    pub fn slots(&self) -> usize {
        self.partners.len()
    }
}

impl<S: GpuLayout, R: Real, const D: usize> Lend for ContactList<S, R, D> {
    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) {
        self.counts.lend(loan);
        self.starts.lend(loan);
        self.partners.lend(loan);
        self.states.lend(loan);
    }
}

#[cfg(feature = "checkpoint")]
impl<S: GpuLayout + Default, R: Real, const D: usize> ContactList<S, R, D> {
    /// Adds the lists and their states to a checkpoint, in parts whose names start with `name`. Needs the feature `checkpoint`.
    pub fn save(&self, to: &mut Writer, name: &str) -> Result<()> {
        to.save(&format!("{name}.counts"), &self.counts)?;
        to.save(&format!("{name}.partners"), &self.partners)?;
        to.save(&format!("{name}.states"), &self.states)?;
        self.owners.save(to, &format!("{name}.owners"))?;
        self.others.iter().try_for_each(|others| others.save(to, &format!("{name}.others")))
    }

    /// Takes the lists and the states that [`save`](Self::save) left. The domain and the skin stay those of this list, and should be
    /// what they were. A field that is new in `S` takes its default.
    pub fn restore(&mut self, from: &mut Reader, name: &str) -> Result<()> {
        let device = &self.counts.device().clone();
        let counts = from.load(device, &format!("{name}.counts"))?;
        let partners: GpuVec<_> = from.load(device, &format!("{name}.partners"))?;
        let states: GpuVec<_> = from.load_or(device, &format!("{name}.states"), S::default())?;
        let (owners, second) =
            (Roll::load(from, device, &format!("{name}.owners"))?, format!("{name}.others"));
        let others = from.contains(&second).then(|| Roll::load(from, device, &second)).transpose()?;
        let Bands { starts, slots, .. } = Bands::new(&counts)?;
        if [counts.len(), partners.len(), states.len()] != [owners.len, slots, slots] {
            return Err(from.reject(name, "the lengths of its lists do not agree"));
        }
        *self = Self { counts, starts, partners, states, owners, others, ..*self };
        Ok(())
    }
}

/// The room for lists with some counts. `check_bands` has passed it.
struct Bands {
    starts: GpuVec<u32>,
    slots: usize,
    /// Whether some list is longer than a draft.
    has_long_lists: bool,
}

impl Bands {
    fn new(counts: &GpuVec<u32>) -> Result<Self> {
        let (mut starts, mut verdict) =
            (unspecified(counts, counts.len().div_ceil(BAND) + 1)?, zeros::<u32>(counts, 4)?);
        measure_bands(&mut starts, counts)?;
        exclusive_scan(&mut starts, Saturating)?;
        check_bands(counts, &starts, &mut verdict)?;
        match verdict.to_vec()?[..] {
            _ if counts.is_empty() => Ok(Self { starts, slots: 0, has_long_lists: false }),
            [_, _, u32::MAX, _] => Err(Error::TooLarge {
                what: "the number of pairs in a contact list".into(),
                limit: u32::MAX as usize,
            }),
            [1, 0, slots, long] => Ok(Self { starts, slots: slots as usize, has_long_lists: long != 0 }),
            _ => Err(Error::Invalid(
                "a panic elsewhere on the stream has cut a contact list's build short".into(),
            )),
        }
    }
}

/// The spheres of one set as a build saw them, so that the next can tell which is which.
#[derive(Debug)]
struct Roll {
    len: usize,
    /// The spheres' ids, and a hash table of those.
    ids: Option<(GpuVec<u64>, GpuVec<u32>)>,
}

impl Roll {
    fn new<R: Real, const D: usize>(spheres: &Spheres<R, D>) -> Result<Self> {
        spheres
            .ids
            .as_ref()
            .map_or(Ok(Self { len: spheres.len(), ids: None }), |ids| Self::of_ids(ids.try_clone()?))
    }

    fn of_ids(ids: GpuVec<u64>) -> Result<Self> {
        let mut table = filled(&ids, (2 * ids.len()).next_power_of_two(), NONE)?;
        insert(&ids, &ids, &mut table)?;
        Ok(Self { len: ids.len(), ids: Some((ids, table)) })
    }

    #[cfg(feature = "checkpoint")]
    fn save(&self, to: &mut Writer, name: &str) -> Result<()> {
        to.save_value(name, self.len as u64)?;
        self.ids.iter().try_for_each(|(ids, _)| to.save(&format!("{name}.ids"), ids))
    }

    #[cfg(feature = "checkpoint")]
    fn load(from: &mut Reader, device: &Device, name: &str) -> Result<Self> {
        match format!("{name}.ids") {
            ids if from.contains(&ids) => Self::of_ids(from.load(device, &ids)?),
            _ => Ok(Self { len: from.load_value::<u64>(name)? as usize, ids: None }),
        }
    }

    /// The index that each of these spheres had, or one that none had.
    fn indices<R: Real, const D: usize>(&self, spheres: &Spheres<R, D>) -> Result<GpuVec<u32>> {
        let mut indices = unspecified(spheres.balls(), spheres.len())?;
        match (&spheres.ids, &self.ids) {
            _ if self.len == 0 || spheres.is_empty() => indices.fill(NONE)?,
            (Some(ids), Some((earlier, table))) => look_up(&mut indices, ids, earlier, table)?,
            (None, None) => count_up(&mut indices)?,
            _ => {
                return Err(Error::Invalid(
                    "the spheres of a contact list must have ids in every build, or in none".into(),
                ));
            }
        }
        Ok(indices)
    }
}
