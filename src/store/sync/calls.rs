//! Decoding the calls of a request, and refusing those that don't fit together.

use alloc::{collections::BTreeSet, vec::Vec};

use serde_bytes::ByteBuf;

use super::encoding;
use super::message::{Call, Compare, Erase, Extend, Fetch, Hello, Kind, Merge, Read, Upload};
use super::unit::Unit;
use super::value::invalid;
use crate::Result;

/// The calls of a request. All are decoded before any is carried out, so that a malformed one changes nothing.
pub(super) enum Calls {
    Hello(Vec<Hello>),
    Erase(Vec<Erase>),
    Extend(Vec<Extend>),
    Compare(Vec<Compare>),
    Fetch(Vec<Fetch>),
    Read(Vec<Read>),
    Upload(Vec<Upload>),
    Merge(Vec<Merge>),
}

impl Calls {
    /// `None` for a watch.
    pub(super) fn decode(kind: Kind, calls: &[ByteBuf]) -> Result<Option<Self>> {
        fn all<C: Call>(calls: &[ByteBuf]) -> Result<Vec<C>> {
            calls.iter().map(|call| encoding::decode(call)).collect()
        }
        fn once_each<C: Call>(calls: &[ByteBuf], unit: fn(&C) -> &Unit) -> Result<Vec<C>> {
            let calls = all(calls)?;
            check_differ(calls.iter().map(|call| unit(call).id()), "it names a session twice")?;
            Ok(calls)
        }
        Ok(Some(match kind {
            Kind::Watch => return Ok(None),
            Kind::Hello if calls.len() > 1 => return Err(invalid("it says hello twice")),
            Kind::Hello => Self::Hello(all(calls)?),
            Kind::Erase => Self::Erase(all(calls)?),
            Kind::Extend => Self::Extend(once_each(calls, |call: &Extend| &call.unit)?),
            Kind::Compare => Self::Compare(once_each(calls, |call: &Compare| &call.unit)?),
            Kind::Fetch => Self::Fetch(all(calls)?),
            Kind::Read => Self::Read(all(calls)?),
            Kind::Upload => Self::Upload(all(calls)?),
            Kind::Merge => {
                let merges = once_each(calls, |call: &Merge| &call.unit)?;
                check_differ(
                    merges.iter().flat_map(|merge| merge.parcel.uploads()),
                    "it uses an upload twice",
                )?;
                for merge in &merges {
                    check_differ(
                        merge.values.iter().map(|(key, ..)| key),
                        "it sets a value twice",
                    )?;
                }
                Self::Merge(merges)
            }
        }))
    }
}

fn check_differ(mut items: impl Iterator<Item: Ord>, problem: &str) -> Result<()> {
    let mut seen = BTreeSet::new();
    if items.all(|item| seen.insert(item)) { Ok(()) } else { Err(invalid(problem)) }
}
