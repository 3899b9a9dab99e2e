//! Signs of life during long work. They go to standard error, and only if that is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that ends sooner shows nothing, since that would only flicker.
const PATIENCE: Duration = Duration::from_millis(500);

pub(crate) enum Measure {
    /// Bytes, of this many.
    Share(u64),
    Bytes,
    Sessions,
    /// Sessions, of a number that the caller sets.
    SessionsOfTotal,
    Time,
}

/// A bar that appears once the work has taken a while.
pub(crate) fn start(activity: &'static str, measure: &Measure) -> ProgressBar {
    let (length, detail) = match *measure {
        Measure::Share(total) => (Some(total), "{wide_bar} {bytes}/{total_bytes} {eta}"),
        Measure::Bytes => (None, "{bytes}"),
        Measure::Sessions => (None, "{human_pos} sessions"),
        Measure::SessionsOfTotal => {
            (Some(0), "{wide_bar} {human_pos}/{human_len} sessions {elapsed}")
        }
        Measure::Time => (None, "{elapsed}"),
    };
    let style = ProgressStyle::with_template(&format!("{{spinner}} {activity} {detail}"));
    let bar = ProgressBar::with_draw_target(length, ProgressDrawTarget::hidden())
        .with_style(style.expect("the templates are valid"));
    if !ProgressDrawTarget::stderr().is_hidden() {
        let bar = bar.clone();
        std::thread::spawn(move || {
            std::thread::sleep(PATIENCE);
            bar.set_draw_target(ProgressDrawTarget::stderr());
            bar.enable_steady_tick(Duration::from_millis(100));
        });
    }
    bar
}
