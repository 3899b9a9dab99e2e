//! Merging the infos of two copies of a session by the time of each field's last change, as an import does.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::info::{CHANGED, Info, STAMPS};
use super::info_change::custom_stamp;
use crate::{Timestamp, json};

/// The fields that a caller can set, apart from `custom`, whose members merge one by one.
const FIELDS: [&str; 10] =
    ["title", "tags", "agent", "actor", "actors", "team", "source", "ttl", "cap", "created"];

impl Info {
    /// This info and `incoming` as one. Each field has the value that was set later, or `incoming`'s in a tie.
    pub(crate) fn merged_with(&self, incoming: &Self) -> Self {
        let is_later = incoming.get(CHANGED) >= self.get(CHANGED);
        let (later, earlier) = if is_later { (incoming, self) } else { (self, incoming) };
        let mut merged = later.clone();
        let mut stamps = String::from(later.member(STAMPS).unwrap_or("{}"));
        let mut take_if_later = |name: &str, [own, other]: [Option<&str>; 2]| {
            let stamp = earlier.stamp_of(name, other);
            let is_taken = stamp > later.stamp_of(name, own) && own != other;
            if let Some(stamp) = stamp.filter(|_| is_taken) {
                stamps = json::with(&stamps, name, Some(&stamp.to_string()));
            }
            is_taken
        };
        for name in FIELDS {
            if take_if_later(name, [later.member(name), earlier.member(name)]) {
                merged.set_text(name, earlier.member(name));
            }
        }
        let customs = [later, earlier].map(|info| info.member("custom").unwrap_or("{}"));
        let names: Vec<_> =
            customs.into_iter().flat_map(json::members).map(|one| one.name).collect();
        for quoted in names {
            let name = json::string(quoted).unwrap_or_default();
            let values = customs.map(|custom| json::get(custom, &name));
            if take_if_later(&custom_stamp(quoted), values) {
                let custom = json::with(merged.member("custom").unwrap_or("{}"), &name, values[1]);
                merged.set_text("custom", Some(&custom));
            }
        }
        merged.set_text(STAMPS, Some(&*stamps).filter(|&stamps| stamps != "{}"));
        merged
    }

    /// When the field whose stamp is kept under `name` got its `value`. `None` if it never had one.
    fn stamp_of(&self, name: &str, value: Option<&str>) -> Option<Timestamp> {
        let stamps = self.member(STAMPS).unwrap_or("{}");
        let stated = |name| json::get(stamps, name).and_then(Timestamp::parse);
        let latest = json::members(stamps).filter_map(|one| Timestamp::parse(one.value)).max();
        // Version 1.0 stamps only the whole info. Any field that is set may be one that it changed.
        let unattributed = self.get(CHANGED).filter(|&changed| Some(changed) > latest);
        let cleared_whole = stated("custom").filter(|_| name.starts_with("custom."));
        let at_least = value.map(|_| unattributed.unwrap_or_default());
        stated(name).max(cleared_whole).max(at_least)
    }
}
