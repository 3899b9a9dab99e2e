//! Numbers as databases hold them.

/// Converts a number for a database, which has no unsigned type. Clamping is safe, since only a bound that
/// means "all" is too large to fit.
pub(super) fn signed(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}
