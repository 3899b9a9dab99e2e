//! Times, kept as integers so that their text is the same on every platform.

use alloc::string::String;
use core::fmt;
use core::time::Duration;

use crate::{Error, Result};

const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// A time from 1970 to 2554, to the nanosecond. It prints as epoch seconds: `1766630000.123`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp {
    nanos: u64,
}

impl Timestamp {
    /// The time this many milliseconds after the epoch, or the latest one that fits.
    pub const fn from_millis(millis: u64) -> Self {
        Self { nanos: millis.saturating_mul(1_000_000) }
    }

    /// The time this long after the epoch, or the latest one that fits.
    pub fn from_duration(since_epoch: Duration) -> Self {
        Self { nanos: since_epoch.as_nanos().try_into().unwrap_or(u64::MAX) }
    }

    /// The time with the fewest decimals that reads back as `seconds`, or else the nearest one.
    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_precision_loss,
        clippy::cast_sign_loss,
        clippy::float_cmp,
        reason = "the range is checked first, and an exact round trip is the point"
    )]
    pub fn from_secs_f64(seconds: f64) -> Result<Self> {
        if !(0.0..(u64::MAX / NANOS_PER_SECOND) as f64).contains(&seconds) {
            return Err(Error::invalid_argument(
                "a time must be seconds (not milliseconds) since 1970, and before the year 2554",
            ));
        }
        let whole = seconds as u64;
        let nanos = (seconds - whole as f64) * 1e9;
        let mut step = NANOS_PER_SECOND;
        loop {
            let rounded = (nanos / step as f64 + 0.5) as u64 * step;
            let time = Self { nanos: whole * NANOS_PER_SECOND + rounded };
            if step == 1 || time.as_secs_f64() == seconds {
                return Ok(time);
            }
            step /= 10;
        }
    }

    /// Seconds since the epoch, as a JSON parser would read this time's text.
    #[expect(clippy::cast_precision_loss, reason = "each operand is below 2^53")]
    pub fn as_secs_f64(self) -> f64 {
        if self.nanos < 1 << 53 {
            return self.nanos as f64 / 1e9;
        }
        (self.nanos / NANOS_PER_SECOND) as f64 + (self.nanos % NANOS_PER_SECOND) as f64 / 1e9
    }

    /// The time since the epoch.
    pub const fn since_epoch(self) -> Duration {
        Duration::from_nanos(self.nanos)
    }

    /// How much later it is than `earlier`, or zero if it is not.
    pub(crate) const fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.nanos.saturating_sub(earlier.nanos))
    }

    pub(crate) const fn as_millis(self) -> u64 {
        self.nanos / 1_000_000
    }

    /// This time, or one nanosecond after `previous` if this time is not already later.
    pub(crate) fn later_than(self, previous: Option<Self>) -> Self {
        previous.map_or(self, |previous| self.max(Self { nanos: previous.nanos.saturating_add(1) }))
    }

    /// Reads the plain decimal that `bytes` start with, and returns what follows it.
    pub(crate) fn parse_prefix(bytes: &[u8]) -> Option<(Self, &[u8])> {
        let (seconds, mut rest) = crate::json::integer_prefix(bytes)?;
        let mut nanos = seconds.checked_mul(NANOS_PER_SECOND)?;
        if let [b'.', decimals @ ..] = rest {
            const WEIGHTS: [u32; 9] =
                [100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10, 1];
            let (mut weights, mut fraction) = (WEIGHTS.iter(), 0);
            rest = decimals;
            while let [digit @ b'0'..=b'9', after @ ..] = rest {
                fraction += u32::from(digit - b'0') * weights.next().unwrap_or(&0);
                rest = after;
            }
            nanos = nanos.checked_add(fraction.into())?;
        }
        Some((Self { nanos }, rest))
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        Self::parse_prefix(text.as_bytes()).and_then(|(time, rest)| rest.is_empty().then_some(time))
    }

    /// The time's text in a buffer, and the length of that text.
    pub(crate) fn digits(self) -> ([u8; 21], usize) {
        let (mut text, mut digits) = ([b'.'; 21], itoa::Buffer::new());
        let seconds = digits.format(self.nanos / NANOS_PER_SECOND);
        let mut len = seconds.len();
        text[..len].copy_from_slice(seconds.as_bytes());
        let fraction = self.nanos % NANOS_PER_SECOND;
        if fraction != 0 {
            // The leading 1 keeps the zeros that follow the point.
            text[len + 1..len + 10]
                .copy_from_slice(&digits.format(NANOS_PER_SECOND + fraction).as_bytes()[1..]);
            len += 10;
            while text[len - 1] == b'0' {
                len -= 1;
            }
        }
        (text, len)
    }

    pub(crate) fn write(self, out: &mut String) {
        let (text, len) = self.digits();
        out.extend(text[..len].iter().copied().map(char::from));
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text);
        f.write_str(&text)
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;

    #[test]
    fn seconds_keep_their_shortest_text() {
        for text in
            ["0", "1.1", "0.000000001", "1766630000.123", "1790000000.1234567", "1790000000"]
        {
            let seconds: f64 = text.parse().unwrap();
            let time = Timestamp::from_secs_f64(seconds).unwrap();
            assert_eq!(time.to_string(), text);
            assert_eq!(time.as_secs_f64().to_bits(), seconds.to_bits());
            assert_eq!(Timestamp::parse(text), Some(time));
        }
    }

    #[test]
    fn times_out_of_range_are_refused() {
        for seconds in [-1.0, f64::NAN, f64::INFINITY, 1_766_630_000_123.0] {
            assert_eq!(Timestamp::from_secs_f64(seconds).unwrap_err().code(), "InvalidArgument");
        }
        for text in ["", "-1", "1e9", "\"1\"", "18446744074", "18446744073.9"] {
            assert_eq!(Timestamp::parse(text), None, "{text}");
        }
    }
}
