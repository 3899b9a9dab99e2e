//! Waiting for an OS lock by trying it again and again, since no system can wait for one with a deadline.

use std::time::Duration;

use super::fs::FileSystem;

const SHORTEST_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(4);

/// Repeats `attempt` until it succeeds or the clock of `fs` reaches `deadline`, and tells whether it
/// succeeded. `attempt` is told how long that has taken so far.
pub(super) async fn until<E>(
    fs: &impl FileSystem,
    deadline: Duration,
    mut attempt: impl FnMut(Duration) -> Result<bool, E>,
) -> Result<bool, E> {
    let (began, mut waited) = (fs.now(), Duration::ZERO);
    while !attempt(waited)? {
        if began + waited >= deadline {
            return Ok(false);
        }
        // Pausing for an eighth of the wait so far leaves a freed lock idle for at most an eighth of the time
        // that it was held.
        fs.pause((waited / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
        waited = fs.now().saturating_sub(began);
    }
    Ok(true)
}
